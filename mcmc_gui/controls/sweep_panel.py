"""The Scaling tab's controls."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

import core
from mcmc_gui.child.orders import SweepOrder
from mcmc_gui.controls.form import Form
from mcmc_gui.controls.target_panel import TargetPanel


class SweepPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.form = Form(across=True)
        self.form.add("dimensions", list, "Of a built-in target, such as 10, 30, 100")
        self.form.add("starts", list, "Such as 0, 10: points with that value in every coordinate")
        self.form.add("steps", int, "Steps at each scale; chosen if left out")
        self.form.add("proposal", str, "Shape of the step", core.PROPOSALS)
        self.button = QPushButton("Sweep")
        row = QHBoxLayout(self)
        row.setContentsMargins(8, 4, 8, 6)
        self.setBackgroundRole(QPalette.ColorRole.Window)
        self.setAutoFillBackground(True)
        row.addWidget(self.form, stretch=1)
        row.addWidget(self.button, alignment=Qt.AlignmentFlag.AlignBottom)

    def chosen(self, target: TargetPanel, seed: int | None) -> SweepOrder:
        """Raises InputError, naming the first value that cannot be used."""
        values = self.form.values()
        dimensions = [None] if target.model else values["dimensions"] or [None]
        targets = [target.chosen(dim) for dim in dimensions]
        return SweepOrder(
            targets, values["proposal"], values["steps"], values["starts"] or [], seed
        )
