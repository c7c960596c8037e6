"""The tabs of plots, and the choice of the run that they show."""

import operator
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QTabWidget, QWidget

from mcmc_gui.child.orders import Tab
from mcmc_gui.controls.chooser import Chooser
from mcmc_gui.controls.sweep_panel import SweepPanel
from mcmc_gui.state.wording import activity
from mcmc_gui.state.workbench import Workbench
from mcmc_gui.text import aside, plain_label, tooltip
from mcmc_gui.views.explore.tab import ExploreTab
from mcmc_gui.views.live.tab import LiveTab
from mcmc_gui.views.page import Page
from mcmc_gui.views.posterior.tab import PosteriorTab
from mcmc_gui.views.scaling import ScalingTab
from mcmc_gui.views.tempering import TemperingTab


class Sheet(QStackedWidget):
    """A tab's page, which is built when it is first seen, or words that say how to fill it."""

    def __init__(self, build: Callable[[], Page]) -> None:
        super().__init__()
        self._build = build
        self._page: Page | None = None
        self.words = aside("Working…")
        self.words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.words.setMargin(40)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.addWidget(self.words)

    @property
    def page(self) -> Page:
        if self._page is None:
            self._page = self._build()
            self.addWidget(self._page)
        return self._page

    def discard(self) -> None:
        if self._page is not None:
            self.removeWidget(self._page)
            self._page.deleteLater()
        self._page = None


class Tabs(QTabWidget):
    """Draws only the tab in view."""

    def __init__(self, bench: Workbench, sweeps: SweepPanel, replicate: Callable[[], None]) -> None:
        super().__init__()
        self._bench, self._sweeps = bench, sweeps
        self.sheets = {
            Tab.LIVE: Sheet(LiveTab),
            Tab.POSTERIOR: Sheet(PosteriorTab),
            Tab.EXPLORE: Sheet(lambda: ExploreTab(bench, replicate)),
            Tab.SCALING: Sheet(lambda: ScalingTab(sweeps)),
            Tab.TEMPERING: Sheet(TemperingTab),
        }
        for tab, sheet in self.sheets.items():
            self.addTab(sheet, tab.value)
        self._drawn: object = None

        self.run = Chooser("run")
        self.run.setToolTip(tooltip("The run in Posterior, Explore and the parameter table."))
        corner = QWidget()
        row = QHBoxLayout(corner)
        row.setContentsMargins(0, 0, 0, 2)
        row.addWidget(plain_label("Run"))
        row.addWidget(self.run)
        self.setCornerWidget(corner)
        self.run.chosen.connect(lambda label: bench.attend(run=label))
        self.currentChanged.connect(lambda index: bench.attend(tab=list(Tab)[index]))

    def refresh(self) -> None:
        bench, frame = self._bench, self._bench.frame
        sheet = self.sheets[bench.focus.tab]
        self.setCurrentWidget(sheet)
        subject = (frame, sheet, bench.chore)
        if isinstance(self._drawn, tuple) and all(map(operator.is_, subject, self._drawn)):
            return
        self._drawn = subject
        self.run.offer(list(frame.runs), frame.focus.run)
        page = sheet.page
        if frame.runs and frame.focus.tab is not bench.focus.tab:
            return  # the child has yet to send this tab's parts
        if why := page.emptiness(frame):
            sheet.words.setText(activity(bench) if bench.chore else why)
            sheet.setCurrentWidget(sheet.words)
        else:
            sheet.setCurrentWidget(page)
            page.draw(frame)

    def restyle(self) -> None:
        """Plots take their colours when they are built."""
        self._sweeps.setParent(None)  # it outlives its page
        for sheet in self.sheets.values():
            sheet.discard()
        self._drawn = None
