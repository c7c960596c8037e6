"""Chooses the methods to race, and their settings."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

import core
from mcmc_gui import theme
from mcmc_gui.controls.form import Form
from mcmc_gui.text import tooltip

INDENT = 20


class MethodsPanel(QWidget):
    def __init__(self, ticked: list[Any]) -> None:
        super().__init__()
        self.ticks: dict[str, QCheckBox] = {}
        self.forms: dict[str, Form] = {}
        given = {settings.name: settings for settings in ticked}
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        for name, method in core.METHODS.items():
            tick = self.ticks[name] = QCheckBox(name)
            tick.setIcon(theme.swatch(theme.colour_of(name)))
            tick.setToolTip(tooltip(method.about))
            tick.setChecked(name in given)
            form = self.forms[name] = Form(given.get(name, method))
            form.setContentsMargins(INDENT, 0, 0, 4)
            column.addWidget(tick)
            column.addWidget(form)
            form.setVisible(tick.isChecked())
            tick.toggled.connect(form.setVisible)

    def chosen(self) -> list[Any]:
        """The settings of the ticked methods. Raises InputError if core refuses any."""
        methods = []
        for name, tick in self.ticks.items():
            if tick.isChecked():
                try:
                    methods.append(core.METHODS[name](**self.forms[name].values()))
                except core.InputError as error:
                    raise core.InputError(f"{name}: {error}") from error
        if not methods:
            raise core.InputError("tick at least one method")
        return methods
