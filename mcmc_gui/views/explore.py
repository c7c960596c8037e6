"""The Explore tab: one chain in detail, with the controls of the manual walk."""

import math
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QRect, QSignalBlocker, Qt
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QSlider, QWidget

from mcmc_gui import theme
from mcmc_gui.controls.form import NameComboBox
from mcmc_gui.plots.legend import SOLID, LegendEntry, run_entries
from mcmc_gui.plots.plot import Page
from mcmc_gui.state.app_model import AppModel
from mcmc_gui.state.status_text import format_number
from mcmc_gui.text import plain_label, tooltip
from mcmc_gui.views.explore_plots import (
    LagScatter,
    ProposalPlot,
    RecentAutocorrelation,
    Replicates,
    RunningMean,
)
from mcmc_gui.views.live_plots import Acceptance
from mcmc_gui.worker.replies import Frame

TICKS_PER_DECADE = 20
DECADES = (-3, 2)


class SteeringControls(QWidget):
    """Chooses the two plotted parameters, and the manual walk's scale σ."""

    def __init__(self, app_model: AppModel) -> None:
        super().__init__()
        self._app_model = app_model
        self.across, self.up = NameComboBox("parameter across"), NameComboBox("parameter up")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("σ")
        self.slider.setToolTip(tooltip("Drag to send a fixed walk of this σ on from here."))
        self.slider.setRange(*(TICKS_PER_DECADE * decade for decade in DECADES))
        self.value_label = plain_label()
        self.value_label.setMinimumWidth(self.fontMetrics().horizontalAdvance("0.00888"))
        self._show(1.0)

        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for words, widget in (("Across", self.across), ("Up", self.up), ("  Drag σ", self.slider)):
            row.addWidget(plain_label(words))
            row.addWidget(widget, stretch=widget is self.slider)
        row.addWidget(self.value_label)
        self.across.chosen.connect(lambda name: app_model.select(parameter=name))
        self.up.chosen.connect(lambda name: app_model.select(y_parameter=name))
        self.slider.valueChanged.connect(self._slide)

    def draw(self, frame: Frame) -> None:
        run, selection = frame.runs[frame.selection.run], frame.selection
        self.across.set_names(run.names, selection.parameter)
        others = [name for name in run.names[: run.free] if name != selection.parameter]
        self.up.set_names(others, selection.y_parameter)
        self.slider.setEnabled(bool(run.snapshot and run.snapshot.status.steps))
        scale = run.snapshot.efficiency.scale if run.snapshot else math.nan
        if scale > 0 and not (self.slider.isSliderDown() or self._app_model.is_steering):
            self._show(scale)
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(TICKS_PER_DECADE * math.log10(scale)))

    def start_at(self, x: float, y: float) -> None:
        selection = self._app_model.frame.selection
        self._app_model.steer(self._scale, {selection.parameter: x, selection.y_parameter: y})

    def _slide(self, tick: int) -> None:
        self._show(10 ** (tick / TICKS_PER_DECADE))
        self._app_model.steer(self._scale, {})

    def _show(self, scale: float) -> None:
        self._scale = scale
        self.value_label.setText(format_number(scale))


FROM_A_FILE = "A file of chains holds only the draws."


class ExploreTab(Page):
    def __init__(self, app_model: AppModel, replicate: Callable[[], None]) -> None:
        super().__init__()
        self._app_model = app_model
        self.steering, self.plane = SteeringControls(app_model), ProposalPlot()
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
        if theme.scheme.is_teaching:  # the examples that are about these enlarge them
            for plot in (self.means, self.replicates, self.lag):
                plot.hide()
        for row, stretch in enumerate((4, 4, 0 if theme.scheme.is_teaching else 5)):
            grid.setRowStretch(row, stretch)
            grid.setColumnStretch(row, 1)
        self.column.addWidget(self.steering)
        self.column.addLayout(grid, stretch=1)
        self.lag.slider.setValue(app_model.selection.lag)
        self.lag.slider.valueChanged.connect(lambda lag: app_model.select(lag=lag))
        self.plane.clicked.connect(self.steering.start_at)
        self.replicates.button.clicked.connect(lambda: replicate())

    def area_to_fill(self) -> QRect:
        """The controls stay in view, so that σ can be dragged over the enlarged proposals."""
        return self.rect().adjusted(0, self.steering.geometry().bottom() + 1, 0, 0)

    def placeholder_text(self, frame: Frame) -> str:
        return "" if frame.runs else "Press Run, then follow a chain here one step at a time."

    def draw(self, frame: Frame) -> None:
        label, name = frame.selection.run, frame.selection.parameter
        run = frame.runs[label]
        colour, snapshot = run_entries(frame)[label].colour, run.snapshot
        self.steering.draw(frame)
        self.replicates.button.setEnabled(snapshot is not None and not frame.study)

        no_moves = "Waiting for the first steps…" if snapshot else FROM_A_FILE
        if name in run.names[run.free :]:
            no_moves = "This number is derived from the parameters, so nothing proposes it."
        self.plane.set_placeholder("" if frame.moves else no_moves)
        if self._is_new(self.plane, frame.moves, frame.regions) and frame.moves:
            is_1d = not frame.selection.y_parameter
            self.plane.draw(frame.moves, frame.regions, colour, is_1d)
        if not self.acceptance.set_placeholder("" if snapshot else FROM_A_FILE) and snapshot:
            if self._is_new(self.acceptance, label, colour, run.method, run.proposal):
                self.acceptance.show_laws([run.law] if run.law else [])
                self.acceptance.reset({label: LegendEntry(colour, SOLID, label)})
            self.acceptance.draw({label: snapshot})
        no_lags = "Weighted samples have no steps." if run.is_weighted else "Waiting for steps…"
        for plot in (self.acf, self.lag):
            plot.set_placeholder("" if frame.memory else no_lags)
            if self._is_new(plot, frame.memory) and frame.memory:
                plot.draw(frame.memory, colour)

        means, replicates = frame.running_mean, frame.replicate_means
        no_means = "Shown when the run ends." if snapshot else FROM_A_FILE
        self.means.set_placeholder("" if means else no_means)
        if self._is_new(self.means, means) and means:
            self.means.draw(means, name, colour)
        prompt = "Do the means of many chains spread as the IACT predicts?"
        self.replicates.set_placeholder("" if replicates else prompt if snapshot else FROM_A_FILE)
        if self._is_new(self.replicates, replicates) and replicates:
            self.replicates.draw(replicates)

    def _is_new(self, plot: Any, *parts: Any) -> bool:
        known, self._drawn[plot] = self._drawn.get(plot, (None,) * len(parts)), parts
        pairs = zip(parts, known, strict=True)
        return any(a != b if isinstance(a, str) else a is not b for a, b in pairs)
