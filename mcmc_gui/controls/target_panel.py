"""Chooses a built-in target, its dimension and its options."""

from typing import Any

from PySide6.QtWidgets import QComboBox, QVBoxLayout, QWidget

import core
from mcmc_gui.controls.form import Form
from mcmc_gui.text import plain_label


class TargetPanel(QWidget):
    def __init__(self, name: str, dim: int) -> None:
        super().__init__()
        self.choice = QComboBox()
        self.choice.setAccessibleName("target")
        self.choice.setMaxVisibleItems(len(core.FAMILIES))
        self.choice.addItems(list(core.FAMILIES))
        self._about = plain_label(role="aside", wrap=True)
        # One box for all targets, so that the dimension survives a change of target.
        self.dimension = Form()
        self.dimension.add("dimension", int, f"Number of parameters, up to {core.MAX_DIM:,}", dim)
        self.options = {
            each: Form(family, without={"dim"}) for each, family in core.FAMILIES.items()
        }

        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        for widget in (self.choice, self._about, self.dimension, *self.options.values()):
            column.addWidget(widget)
        self.choice.setCurrentText(name)
        self.choice.currentTextChanged.connect(self._reveal)
        self._reveal(name)

    def chosen(self) -> tuple[str, dict[str, Any]]:
        """The name and the options, dimension included. Raises InputError if core refuses them."""
        name = self.choice.currentText()
        options = {"dim": self.dimension.values()["dimension"], **self.options[name].values()}
        core.FAMILIES[name](**options)
        return name, options

    def _reveal(self, name: str) -> None:
        self._about.setText(core.FAMILIES[name].about)
        for each, form in self.options.items():
            form.setVisible(each == name and bool(form.editors))
