"""Chooses a built-in target with its dimension and options, or the user's model file."""

from dataclasses import asdict
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

import core
from mcmc_gui.child.orders import Recipe
from mcmc_gui.controls.form import Form
from mcmc_gui.text import aside, tooltip


class TargetPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.choice = QComboBox()
        self.choice.setAccessibleName("target")
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.choice.addItems(list(core.FAMILIES))
        self._model: Path | None = None
        self._about = aside()
        # One box for all targets, so that the dimension survives a change of target.
        self.dimension = Form()
        self.dimension.add("dimension", int, f"Number of parameters, up to {core.MAX_DIM:,}")
        self.options = {name: Form(kind, without={"dim"}) for name, kind in core.FAMILIES.items()}
        self.open, self.edit = QPushButton("Open model…"), QPushButton("Edit")
        self.open.setToolTip(tooltip("A Python file that defines log_density(x) and names."))
        self.edit.setToolTip(tooltip("Open the model in the system's editor."))

        column, row = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        for widget in (self.choice, self._about, self.dimension, *self.options.values()):
            column.addWidget(widget)
        row.addWidget(self.open)
        row.addWidget(self.edit)
        column.addLayout(row)
        self.choice.currentIndexChanged.connect(self._reveal)
        self._reveal()

    @property
    def model(self) -> Path | None:
        """The model file, if that is what is chosen."""
        return self._model if self.choice.currentIndex() >= len(core.FAMILIES) else None

    def fill(self, recipe: Recipe) -> None:
        if recipe.model:
            self._model = recipe.model
            self.choice.removeItem(len(core.FAMILIES))
            self.choice.addItem(recipe.model.name)
            self.choice.setCurrentIndex(len(core.FAMILIES))
        else:
            name = str(recipe.source)
            self.choice.setCurrentText(name)
            self.dimension.fill("dimension", recipe.options["dim"])
            self.options[name].take(core.FAMILIES[name](**recipe.options))

    def chosen(self, dim: float | None = None) -> Recipe:
        """`dim` overrides the form's. Raises InputError if core refuses a value."""
        if self.model:
            return Recipe(self.model)
        name = self.choice.currentText()
        dim = self.dimension.values()["dimension"] if dim is None else dim
        family = core.FAMILIES[name](dim, **self.options[name].values())  # type: ignore[arg-type]
        return Recipe(name, asdict(family))

    def _reveal(self) -> None:
        name = None if self.model else self.choice.currentText()
        self._about.setText(core.FAMILIES[name].about if name else "Your own model file")
        self.dimension.setVisible(not self.model)
        self.edit.setVisible(bool(self.model))
        for each, form in self.options.items():
            form.setVisible(each == name and bool(form.editors))
