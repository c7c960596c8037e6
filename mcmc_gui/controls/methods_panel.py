"""Chooses the methods to compare, and their settings."""

import numpy as np
from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

import core
from mcmc_gui import theme
from mcmc_gui.controls.form import Form, on_change
from mcmc_gui.text import elided, muted_label, tooltip

INDENT = 18


class MethodsPanel(QWidget):
    """A session or an example may hold more than a form can show, such as two runs of a method or
    a covariance matrix. Those are run as they were given, until that method's form is edited.
    """

    def __init__(self) -> None:
        super().__init__()
        self.checkboxes: dict[str, QCheckBox] = {}
        self.forms: dict[str, Form] = {}
        self.note = muted_label()
        self._given: dict[str, core.Method] = {}  # by label
        self._given_texts: dict[str, dict[str, str]] = {}
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        for name, method in core.METHODS.items():
            checkbox = self.checkboxes[name] = QCheckBox(name)
            checkbox.setToolTip(tooltip(method.about))
            checkbox.setIcon(theme.swatch(theme.colour_of(name)))
            form = self.forms[name] = Form(method)
            form.fill_from(method.for_comparison())
            form.setContentsMargins(INDENT, 0, 0, 4)
            column.addWidget(checkbox)
            column.addWidget(form)
            form.setVisible(checkbox.isChecked())
            checkbox.toggled.connect(form.setVisible)
            for editor in (checkbox, *form.editors.values()):
                on_change(editor, self._update_note)
        column.addWidget(self.note)
        self.note.hide()

    def fill(self, methods: dict[str, core.Method]) -> None:
        """A method that is there twice shows its first settings."""
        first = {settings.name: settings for settings in reversed(methods.values())}
        for name, checkbox in self.checkboxes.items():
            checkbox.setChecked(name in first)
            settings = first.get(name) or core.METHODS[name].for_comparison()
            for field in self.forms[name].editors:
                value = getattr(settings, field)
                self.forms[name].fill(field, None if np.ndim(value) else value)
            self.forms[name].clear_implied_rate()
        self._given = dict(methods)
        self._given_texts = {name: self.forms[name].texts() for name in first}
        self._update_note()

    def chosen(self) -> dict[str, core.Method]:
        """The settings of the ticked methods. Raises InputError if core refuses any."""
        methods = self._unedited()
        unedited = {method.name for method in methods.values()}
        for name, checkbox in self.checkboxes.items():
            if checkbox.isChecked() and name not in unedited:
                try:
                    methods[name] = core.METHODS[name](**self.forms[name].values())
                except core.InputError as error:
                    raise core.InputError(f"{name}: {error}") from error
        if not methods:
            raise core.InputError("tick at least one method")
        order = list(core.METHODS)
        listed = sorted(methods, key=lambda label: order.index(methods[label].name))
        return {k: methods[k] for k in (self._given if self._given.keys() == {*listed} else listed)}

    def _unedited(self) -> dict[str, core.Method]:
        return {
            label: method
            for label, method in self._given.items()
            if self.checkboxes[method.name].isChecked()
            and self.forms[method.name].texts() == self._given_texts[method.name]
        }

    def _update_note(self) -> None:
        """Say what Run will use that the forms do not show."""
        notes, shown = [], set()
        for label, method in self._unedited().items():
            if method.name in shown:
                notes.append(f"Also runs {elided(label)}.")
            elif arrays := [name for name, value in method.plain().items() if np.ndim(value)]:
                notes.append(f"{elided(label)} keeps its saved {' and '.join(arrays)}.")
            shown.add(method.name)
        self.note.setText(" ".join(notes))
        self.note.setVisible(bool(notes))
