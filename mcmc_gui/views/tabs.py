"""The tabs of plots, and the choice of the parameter that they show."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QStackedWidget, QTabWidget, QWidget

from mcmc_gui.child.messages import Frame
from mcmc_gui.state.wording import activity
from mcmc_gui.state.workbench import Workbench
from mcmc_gui.text import plain_label
from mcmc_gui.views.live_tab import LiveTab


class Tabs(QStackedWidget):
    """Draws only the tab in view. With nothing to plot, it says why."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.live = LiveTab()
        self._pages = [self.live]
        self._drawn: tuple[Frame | None, int] = (None, 0)
        self._names: list[str] = []

        self.parameter = QComboBox()
        self.parameter.setAccessibleName("parameter")
        self.parameter.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.parameter.setMinimumContentsLength(10)
        self.parameter.setStyleSheet("combobox-popup: 0")  # a list that scrolls
        self.parameter.activated.connect(bench.show_parameter)
        corner = QWidget()
        row = QHBoxLayout(corner)
        row.setContentsMargins(0, 0, 0, 2)
        row.addWidget(plain_label("Parameter"))
        row.addWidget(self.parameter)

        self._tabs = QTabWidget()
        self._tabs.addTab(self.live, "Live")
        self._tabs.setCornerWidget(corner)
        self.placeholder = plain_label(role="aside", wrap=True)
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.addWidget(self.placeholder)
        self.addWidget(self._tabs)

    def refresh(self) -> None:
        frame, index = self._bench.frame, self._tabs.currentIndex()
        if not any(shot.status.steps for shot in frame.snapshots.values()):
            self.placeholder.setText(activity(self._bench))
            self.setCurrentWidget(self.placeholder)
            return
        self.setCurrentWidget(self._tabs)
        if frame is not self._drawn[0] or index != self._drawn[1]:
            self._drawn = (frame, index)
            self._offer(max((shot.names for shot in frame.snapshots.values()), key=len))
            self._pages[index].draw(frame)

    def _offer(self, names: list[str]) -> None:
        if names != self._names:
            self._names = names
            self.parameter.clear()
            self.parameter.addItems(names)
        if self.parameter.currentIndex() != self._bench.parameter:
            self.parameter.setCurrentIndex(self._bench.parameter)
