"""Every run side by side: a trace for each, above the plots that they share."""

from PySide6.QtWidgets import QGridLayout, QHBoxLayout

from mcmc_gui import theme
from mcmc_gui.child.messages import Frame
from mcmc_gui.views.legend import Key, Legend, run_keys
from mcmc_gui.views.live.curves import Curves
from mcmc_gui.views.live.histogram import Histogram
from mcmc_gui.views.live.memory import Autocorrelation, AutocorrelationTime
from mcmc_gui.views.live.moves import MoveMix
from mcmc_gui.views.live.trace import Trace
from mcmc_gui.views.live.tuning import Acceptance, Jump, Scale
from mcmc_gui.views.page import Page

SHARED_PLOTS = [Acceptance, Scale, Jump, Histogram, Autocorrelation, AutocorrelationTime]
COLUMNS = 3
# More would be too narrow to read.
MAX_TRACES = 4


class LiveTab(Page):
    def __init__(self) -> None:
        super().__init__()
        self.traces = [Trace() for _ in range(MAX_TRACES)]
        self.plots: dict[type[Curves], Curves] = {kind: kind() for kind in SHARED_PLOTS}
        self.legend, self.moves = Legend(), MoveMix()
        self._subject: object = None
        self._drawn: object = None

        row, grid = QHBoxLayout(), QGridLayout()
        for trace in self.traces:
            row.addWidget(trace, stretch=1)
        for index, plot in enumerate(self.plots.values()):
            grid.addWidget(plot, *divmod(index, COLUMNS))
        self.column.addWidget(self.legend)
        self.column.addLayout(row, stretch=1)
        self.column.addLayout(grid, stretch=len(SHARED_PLOTS) // COLUMNS)
        self.column.addWidget(self.moves)

    def emptiness(self, frame: Frame) -> str:
        if frame.snapshots:
            return ""
        if frame.runs:
            return "A file of chains does not say how they were tuned. See Posterior and Explore."
        return "Choose a target and methods on the left, then press Run to watch them tune."

    def draw(self, frame: Frame) -> None:
        snapshots = frame.snapshots
        keys = {label: key for label, key in run_keys(frame).items() if label in snapshots}
        traced = list(keys)[:MAX_TRACES]
        if frame.focus.run in keys and frame.focus.run not in traced:
            traced[-1] = frame.focus.run
        is_known = any(shot.parameter.exact_density for shot in snapshots.values())
        if (keys, traced, is_known) != self._subject:
            self._subject, self._drawn = (keys, traced, is_known), None
            self._lay_out(keys, traced, is_known)
        if frame.runs is not self._drawn:
            self._drawn = frame.runs
            for plot in (*self.traces[: len(traced)], *self.plots.values()):
                plot.draw(snapshots)
            self.moves.draw(snapshots)

    def _lay_out(self, keys: dict[str, Key], traced: list[str], is_known: bool) -> None:
        self.plots[Histogram].own_keys = [Key(theme.look.ink, "──", "true density")] * is_known
        for index, trace in enumerate(self.traces):
            trace.setVisible(index < len(traced))
            if index < len(traced):
                trace.follow(keys[traced[index]])
        for plot in self.plots.values():
            plot.reset(keys)
        others = [key for plot in (self.traces[0], *self.plots.values()) for key in plot.own_keys]
        self.legend.show_keys([*keys.values(), *others])
