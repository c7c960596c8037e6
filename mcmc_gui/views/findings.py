"""The right-hand column: the comparison, and the verdicts under it."""

from PySide6.QtWidgets import QVBoxLayout, QWidget

from mcmc_gui.child.messages import Frame
from mcmc_gui.state.workbench import Workbench
from mcmc_gui.text import plain_label
from mcmc_gui.views.comparison import Comparison
from mcmc_gui.views.verdicts import Verdicts


class Findings(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._drawn: Frame | None = None
        self.heading = plain_label(role="heading", wrap=True)
        self.comparison = Comparison()
        self.verdicts = Verdicts()
        column = QVBoxLayout(self)
        column.setSpacing(4)
        column.addWidget(self.heading)
        column.addWidget(self.comparison)
        column.addSpacing(8)
        column.addWidget(plain_label("Verdict", role="heading"))
        column.addWidget(self.verdicts)

    def refresh(self) -> None:
        frame = self._bench.frame
        if frame is not self._drawn:
            self._drawn = frame
            self.heading.setText(f"Comparison: {frame.title}" if frame.title else "Comparison")
            self.comparison.draw(frame)
            self.verdicts.draw(frame)
