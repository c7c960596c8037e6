"""What every tab has in common."""

from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QVBoxLayout, QWidget

from mcmc_gui.child.messages import Frame


class Page(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(8, 6, 6, 4)

    def emptiness(self, frame: Frame) -> str:
        """How to fill the tab, if this frame leaves it empty."""
        return ""

    def draw(self, frame: Frame) -> None:
        raise NotImplementedError
