"""One run close up, with the controls that steer a walk by hand."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QGridLayout

from mcmc_gui import theme
from mcmc_gui.child.messages import Frame
from mcmc_gui.state.workbench import Workbench
from mcmc_gui.views.explore.accuracy import Replicates, RunningMean
from mcmc_gui.views.explore.memory import LagScatter, RecentAutocorrelation
from mcmc_gui.views.explore.plane import Plane
from mcmc_gui.views.explore.steering import Steering
from mcmc_gui.views.legend import SOLID, Key
from mcmc_gui.views.live.tuning import Acceptance
from mcmc_gui.views.page import Page

FROM_A_FILE = "A file of chains holds only the draws."


class ExploreTab(Page):
    def __init__(self, bench: Workbench, replicate: Callable[[], None]) -> None:
        super().__init__()
        self._bench = bench
        self.steering, self.plane = Steering(bench), Plane()
        self.acceptance, self.acf, self.lag = Acceptance(), RecentAutocorrelation(), LagScatter()
        self.means, self.replicates = RunningMean(), Replicates()
        self._drawn: dict[Any, Any] = {}

        grid = QGridLayout()
        grid.addWidget(self.plane, 0, 0, 2, 2)
        places = {
            self.acceptance: (0, 2),
            self.acf: (1, 2),
            self.means: (2, 0),
            self.replicates: (2, 1),
            self.lag: (2, 2),
        }
        for plot, place in places.items():
            grid.addWidget(plot, *place)
        for row, stretch in enumerate((4, 4, 5)):
            grid.setRowStretch(row, stretch)
            grid.setColumnStretch(row, 1)
        self.column.addWidget(self.steering)
        self.column.addLayout(grid, stretch=1)
        self.lag.slider.setValue(bench.focus.lag)
        self.lag.slider.valueChanged.connect(lambda lag: bench.attend(lag=lag))
        self.plane.clicked.connect(self.steering.start_at)
        self.replicates.button.clicked.connect(lambda: replicate())

    def emptiness(self, frame: Frame) -> str:
        return "" if frame.runs else "Press Run, then follow a chain here one step at a time."

    def draw(self, frame: Frame) -> None:
        label, name = frame.focus.run, frame.focus.parameter
        run = frame.runs[label]
        colour, shot = theme.colour_of(run.method), run.snapshot
        self.steering.draw(frame)
        self.replicates.button.setEnabled(shot is not None and not frame.study)

        no_moves = "Waiting for the first steps…" if shot else FROM_A_FILE
        if name in run.names[run.free :]:
            no_moves = "This number is derived from the parameters, so nothing proposes it."
        self.plane.excuse("" if frame.moves else no_moves)
        if self._is_new(self.plane, frame.moves, frame.regions) and frame.moves:
            self.plane.draw(frame.moves, frame.regions, colour, flat=not frame.focus.partner)
        if not self.acceptance.excuse("" if shot else FROM_A_FILE) and shot:
            if self._is_new(self.acceptance, label, colour):
                self.acceptance.reset({label: Key(colour, SOLID, label)})
            self.acceptance.draw({label: shot})
        no_memory = "Weighted samples have no steps." if run.is_weighted else "Waiting for steps…"
        for plot in (self.acf, self.lag):
            plot.excuse("" if frame.memory else no_memory)
            if self._is_new(plot, frame.memory) and frame.memory:
                plot.draw(frame.memory, colour)

        means, spread = frame.running_mean, frame.spread
        self.means.excuse("" if means else "Shown when the run ends." if shot else FROM_A_FILE)
        if self._is_new(self.means, means) and means:
            self.means.draw(means, name, colour)
        invitation = "Do the means of many chains spread as the IACT predicts?"
        self.replicates.excuse("" if spread else invitation if shot else FROM_A_FILE)
        if self._is_new(self.replicates, spread) and spread:
            self.replicates.draw(spread)

    def _is_new(self, plot: Any, *parts: Any) -> bool:
        known, self._drawn[plot] = self._drawn.get(plot, (None,) * len(parts)), parts
        pairs = zip(parts, known, strict=True)
        return any(a != b if isinstance(a, str) else a is not b for a, b in pairs)
