"""The tabs of plots, and the choice of the run that they show."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QCoreApplication, QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QTabBar, QTabWidget, QToolButton, QWidget

import core
from mcmc_gui import theme
from mcmc_gui.controls.form import NameComboBox
from mcmc_gui.controls.setup_panel import SweepPanel
from mcmc_gui.plots.plot import Page, Plot
from mcmc_gui.state.app_model import AppModel
from mcmc_gui.state.chain_edits import lacks_chains
from mcmc_gui.state.status_text import activity
from mcmc_gui.text import muted_label, plain_label, tooltip
from mcmc_gui.views.explore import ExploreTab
from mcmc_gui.views.explore_plots import Replicates, RunningMean
from mcmc_gui.views.live import LiveTab
from mcmc_gui.views.mixing import MixingTab
from mcmc_gui.views.results_tab import ResultsTab
from mcmc_gui.views.scaling import ScalingTab
from mcmc_gui.views.tempering import TemperingTab
from mcmc_gui.views.traces import TracesTab, why_no_chains
from mcmc_gui.worker.requests import TABS, Mode, Tab

# The examples that are about one plot of the Explore tab.
EXAMPLE_PLOTS: dict[str, type[Plot]] = {"running-mean": RunningMean, "replicate": Replicates}


class LazyPage(QStackedWidget):
    """Holds a tab's page, which is built when it is first shown, or its placeholder text."""

    def __init__(self, build: Callable[[], Page]) -> None:
        super().__init__()
        self._build = build
        self._page: Page | None = None
        self._enlarged_kind: type[Plot] | None = None  # to outlast a change of theme
        self.placeholder = muted_label("Working…")
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.placeholder.setMargin(40)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.addWidget(self.placeholder)

    @property
    def page(self) -> Page:
        if self._page is None:
            self._page = self._build()
            self.addWidget(self._page)
            self.enlarge(self._enlarged_kind)
        return self._page

    def enlarge(self, kind: type[Plot] | None) -> None:
        self.page.enlarge(self.page.findChild(kind) if kind else None)

    def plots(self) -> dict[tuple[type, str], Plot]:
        """Those in view, by their kind and heading."""
        shown = filter(Plot.isVisible, self.page.findChildren(Plot))
        return {(type(plot), plot.heading.text()): plot for plot in shown}

    def discard(self) -> None:
        if self._page is not None:
            self._enlarged_kind = type(self._page.enlarged) if self._page.enlarged else None
            self.removeWidget(self._page)
            self._page.deleteLater()
        self._page = None


class TabBar(QTabBar):
    def tabSizeHint(self, index: int) -> QSize:
        """Fusion lowers the labels of the other tabs, which would cut off their descenders."""
        return super().tabSizeHint(index) + QSize(0, 3)


class Tabs(QTabWidget):
    """Draws only the tab in view."""

    def __init__(
        self,
        app_model: AppModel,
        sweeps: SweepPanel,
        replicate: Callable[[], None],
        fit_tab: Callable[[], Page],
    ) -> None:
        super().__init__()
        self.setTabBar(TabBar())
        self.tabBar().setDrawBase(False)
        self._app_model, self._sweeps = app_model, sweeps
        self.pages = {
            Tab.FIT: LazyPage(fit_tab),
            Tab.TRACES: LazyPage(lambda: TracesTab(app_model)),
            Tab.LIVE: LazyPage(LiveTab),
            Tab.RESULTS: LazyPage(lambda: ResultsTab(app_model)),
            Tab.MIXING: LazyPage(MixingTab),
            Tab.EXPLORE: LazyPage(lambda: ExploreTab(app_model, replicate)),
            Tab.SCALING: LazyPage(lambda: ScalingTab(sweeps)),
            Tab.TEMPERING: LazyPage(TemperingTab),
        }
        for tab, lazy_page in self.pages.items():
            self.addTab(lazy_page, tab.value)
        self._drawn: object = None

        self.run = NameComboBox("run")
        self.run.setToolTip(tooltip("The run in Results, Mixing, Explore and on the right."))
        corner = QWidget()
        row = QHBoxLayout(corner)
        row.setContentsMargins(0, 0, 4, 2)
        self._run_label = plain_label("Run")
        row.addWidget(self._run_label)
        row.addWidget(self.run)
        self.save_figure = QToolButton()
        self.save_figure.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        self.save_figure.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the plot chosen
        row.addWidget(self.save_figure)
        for widget in (corner, self.tabBar()):
            widget.setFont(theme.system_font())
        self.setCornerWidget(corner)
        self.run.chosen.connect(lambda label: app_model.select(run=label))
        self.currentChanged.connect(lambda index: app_model.select(tab=[*self.pages][index]))

    def refresh(self) -> None:
        app_model, frame = self._app_model, self._app_model.frame
        lazy_page = self.pages[app_model.selection.tab]
        with QSignalBlocker(self):
            for index, tab in enumerate(self.pages):
                if self.isTabVisible(index) != (tab in TABS[app_model.mode]):
                    self.setTabVisible(index, tab in TABS[app_model.mode])
            self.setCurrentWidget(lazy_page)
        has_no_fit = app_model.selection.tab is Tab.FIT and not frame.fits
        for widget in (self._run_label, self.run):  # the list of chain files chooses among them
            widget.setVisible(app_model.mode is not Mode.CHAINS and not has_no_fit)
        draw_key = (frame, lazy_page, app_model.task, app_model.selection, app_model.mode)
        if isinstance(self._drawn, tuple) and all(map(operator.is_, draw_key, self._drawn)):
            return
        self._drawn = draw_key
        self.run.set_names(list(frame.runs), frame.selection.run)
        page = lazy_page.page
        if frame.runs and frame.selection.tab is not app_model.selection.tab:
            return  # the worker has not yet sent this tab's data
        is_empty = lacks_chains(app_model) and not isinstance(page, TracesTab)
        if why := why_no_chains(frame) if is_empty else page.placeholder_text(frame):
            lazy_page.placeholder.setText(activity(app_model) if app_model.task else why)
            lazy_page.setCurrentWidget(lazy_page.placeholder)
        else:
            lazy_page.setCurrentWidget(page)
            page.draw(frame)

    @property
    def shows_placeholder(self) -> bool:
        lazy_page = self.pages[self._app_model.selection.tab]
        return lazy_page.currentWidget() is lazy_page.placeholder

    def show_example(self, experiment: core.Experiment) -> None:
        self.pages[self._app_model.selection.tab].enlarge(EXAMPLE_PLOTS.get(experiment.kind))

    def restyle(self) -> None:
        """Discard the pages after a change of theme, since plots get their colours when built."""
        self._sweeps.setParent(None)  # or it would be deleted with its page
        for lazy_page in self.pages.values():
            lazy_page.discard()
        self._drawn = None

    @contextmanager
    def on_white(self, shown: QWidget) -> Iterator[QWidget]:
        """The tab in view, or one of its plots, in the light theme's colours."""
        if theme.scheme.background == theme.SCHEMES["light"].background:
            yield shown
            return
        try:
            with theme.light_colours():
                shown = self._rebuilt(shown)
                yield shown
        finally:
            self._rebuilt(shown)

    def _rebuilt(self, shown: QWidget) -> QWidget:
        """Build the tab in view anew, zoomed as it was, and return what stands for `shown`."""
        lazy_page = self.pages[self._app_model.selection.tab]
        earlier = lazy_page.plots()
        self.restyle()
        self.refresh()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        for key, plot in lazy_page.plots().items():
            if key in earlier:
                plot.zoom_to(earlier[key].zoom)
                if earlier[key] is shown:
                    shown = plot
                    plot.setFocus()
        lazy_page.grab()  # axes find their sizes when they are first painted
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        return shown
