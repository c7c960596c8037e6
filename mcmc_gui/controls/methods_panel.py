"""Chooses the methods to race, and their settings."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

import core
from mcmc_gui import theme
from mcmc_gui.controls.form import Form
from mcmc_gui.text import tooltip

INDENT = 18


class MethodsPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.ticks: dict[str, QCheckBox] = {}
        self.forms: dict[str, Form] = {}
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        for name, method in core.METHODS.items():
            tick = self.ticks[name] = QCheckBox(name)
            tick.setToolTip(tooltip(method.about))
            tick.setIcon(theme.swatch(theme.colour_of(name)))
            form = self.forms[name] = Form(method)
            form.setContentsMargins(INDENT, 0, 0, 4)
            column.addWidget(tick)
            column.addWidget(form)
            form.setVisible(tick.isChecked())
            tick.toggled.connect(form.setVisible)

    def fill(self, methods: Sequence[core.Method]) -> None:
        """A method that is there twice shows its first settings."""
        given = {settings.name: settings for settings in reversed(methods)}
        for name, tick in self.ticks.items():
            tick.setChecked(name in given)
            self.forms[name].take(given.get(name) or core.METHODS[name]())

    def chosen(self) -> dict[str, core.Method]:
        """The settings of the ticked methods. Raises InputError if core refuses any."""
        methods = {}
        for name, tick in self.ticks.items():
            if tick.isChecked():
                try:
                    methods[name] = core.METHODS[name](**self.forms[name].values())
                except core.InputError as error:
                    raise core.InputError(f"{name}: {error}") from error
        if not methods:
            raise core.InputError("tick at least one method")
        return methods
