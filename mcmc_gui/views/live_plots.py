"""The Live tab's plots: trace, acceptance rate, scale, ESJD, histogram, ACF and IACT."""

from __future__ import annotations

import numpy as np
import pyqtgraph as pg

import core
from mcmc_gui import theme
from mcmc_gui.plots.legend import AREA, SOLID, LegendEntry, rate_entry
from mcmc_gui.plots.plot import Extent, Line, Plot, Points, bounds, envelope, stairs
from mcmc_gui.state.status_text import format_number
from mcmc_gui.text import elided
from mcmc_gui.worker.replies import VerdictText

# Antialiasing more than this would cost frames.
SMOOTH_POINTS = 80


class PerRunPlot(Plot):
    """A plot with a curve for each run. A subclass extracts its `points` from a snapshot."""

    y_always: tuple[float, ...] = ()  # values that stay in view

    def __init__(self) -> None:
        super().__init__()
        self.curves: dict[str, Line] = {}
        self.own_entries: list[LegendEntry] = []  # for what it shows besides the runs

    def points(self, snapshot: core.Snapshot) -> Points:
        raise NotImplementedError

    def reset(self, entries: dict[str, LegendEntry]) -> None:
        """Replace the curves by an empty one for each of these runs."""
        for curve in self.curves.values():
            self.box.removeItem(curve)
        self.curves = {label: self.line(entry.pen) for label, entry in entries.items()}
        # Hidden, since the tab has one legend for all. An image of this plot alone shows it.
        self.legend.set_entries([*entries.values(), *self.own_entries])

    def draw(self, snapshots: dict[str, core.Snapshot]) -> None:
        for label, curve in self.curves.items():
            x, y = self.points(snapshots[label])
            x, y = self.x_axis.to_position(x), self.y_axis.to_position(y)
            curve.show_points(x, y, antialias=len(x) <= SMOOTH_POINTS)
        self.include(*self.extent())

    def extent(self) -> tuple[Extent, Extent]:
        """The positions that must be in view, across and up."""
        xs = [curve.xData[np.isfinite(curve.yData)] for curve in self.curves.values()]
        ys = [curve.yData for curve in self.curves.values()]
        return bounds(*xs), bounds(*ys, self.y_axis.to_position(self.y_always))


WAITING = {"compiling": "Compiling…", "searching": "Searching for a start…"}
WAITING["learning"] = "Learning a stand-in for the density…"


class Trace(PerRunPlot):
    title = "Trace"
    about = (
        "The first chain, with warm-up shaded. A chain that mixes well looks like noise. "
        "Slow wandering means that the steps are too small, and flat stretches too large. "
        "A cross marks a divergence."
    )
    x_label = "step"

    def __init__(self) -> None:
        super().__init__()
        warmup = theme.scheme.warmup
        self.warmup = self.add(pg.LinearRegionItem(brush=warmup, pen=warmup, movable=False), -1)
        self.own_entries = [LegendEntry(theme.scheme.border, AREA, "warm-up")]
        self.divergences = self.crosses()
        self._heights = (0.0, 1.0)
        self._trace = core.Curve(np.empty(0), np.empty(0))
        self.x_axis.is_whole = True
        # The decimation depends on the view, and a finished run sends no new frame.
        self.box.sigResized.connect(self._decimate)
        self.box.sigXRangeChanged.connect(self._decimate)

    def follow(self, entry: LegendEntry) -> None:
        self.heading.setText(f"Trace: {elided(entry.text, 14)}")
        self.reset({entry.text: entry._replace(mark=SOLID)})

    def mark(self, divergences: core.Curve | None) -> None:
        self.divergences.setData(*((divergences.x, divergences.y) if divergences else ((), ())))

    def show_score(self, label: str, ess: float, verdict: VerdictText | None) -> None:
        """For teaching mode, which hides the comparison and the verdicts."""
        mark = "" if verdict is None else "✓ " if verdict.ok else "✗ "
        self.heading.setText(f"{mark}{elided(label, 14)}: ESS {format_number(ess)}")

    def points(self, snapshot: core.Snapshot) -> Points:
        self._trace = snapshot.parameter.trace
        return self._in_view()

    def _in_view(self) -> Points:
        x, y = self._trace.x, self._trace.y
        if self.zoom:
            first, last = np.searchsorted(x, self.zoom[0])
            x, y = (each[max(first - 1, 0) : last + 1] for each in (x, y))
        return envelope(x, y, max(50, int(self.box.width() / theme.scheme.line_scale**0.5)))

    def _decimate(self) -> None:
        for curve in self.curves.values():
            x, y = self._in_view()
            curve.show_points(x, y, antialias=len(x) <= SMOOTH_POINTS)

    def draw(self, snapshots: dict[str, core.Snapshot]) -> None:
        own = snapshots[next(iter(self.curves))]
        why = "" if own.status.steps else WAITING.get(own.status.phase, "Starting…")
        if own.parameter.name not in own.names:
            why = f"This run has no {elided(own.parameter.name)}."
        if self.set_placeholder(why):
            return
        self.y_axis.name(own.parameter.name)
        self.y_axis.tick_like(own.parameter.trace.y)
        self.warmup.setRegion((0, own.status.warmup_steps))
        # All traces share their vertical range, so that they can be compared.
        self._heights = bounds(*(snapshot.parameter.trace.y for snapshot in snapshots.values()))
        super().draw(snapshots)

    def extent(self) -> tuple[Extent, Extent]:
        return (0.0, bounds(self._trace.x)[1]), self._heights


WALK, LANGEVIN, HAMILTONIAN = map(core.scaling_law, ("normal", "langevin", "hamiltonian"))


class Acceptance(PerRunPlot):
    title = "Acceptance"
    about = (
        "The fraction of recent proposals that were accepted. In many dimensions a random walk "
        f"does best at {WALK.rate}, Langevin steps at {LANGEVIN.rate} and Hamiltonian ones at "
        f"{HAMILTONIAN.rate}, and each loses less than a tenth in its green band. In one dimension "
        "a walk's best is 0.44. None of this applies to auto, whose proposals resemble the target: "
        "the more of those are accepted, the better."
    )
    x_label, y_label, log_x = "step", "rate", True
    y_always = (0.0, 1.0)

    def __init__(self) -> None:
        super().__init__()
        green = theme.scheme.band
        band = pg.LinearRegionItem((0, 0), "horizontal", brush=green, pen=green, movable=False)
        self.band = self.add(band, -2)
        self.rate_lines: list[pg.InfiniteLine] = []

    def show_laws(self, laws: list[core.ScalingLaw]) -> None:
        """A dashed line for each. Bands would overlap, so only a lone law has one."""
        for line in self.rate_lines:
            self.box.removeItem(line)
        self.own_entries = [rate_entry(law) for law in laws]
        self.rate_lines = [
            self.add(pg.InfiniteLine(law.rate, angle=0, pen=entry.pen), -1)
            for law, entry in zip(laws, self.own_entries, strict=True)
        ]
        self.band.setVisible(len(laws) == 1)
        if len(laws) == 1:
            self.band.setRegion(laws[0].good_rates)
            words = f"best for {laws[0].name if laws[0].uses_gradient else 'a walk'}"
            self.own_entries.insert(0, LegendEntry(theme.scheme.band, AREA * 2, words))

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.history.steps, snapshot.history.acceptance_rate


class Scale(PerRunPlot):
    title = "Proposal scale"
    about = (
        "The size σ of a proposed step. Adaptation raises it while too many proposals are "
        "accepted and lowers it while too few are, then freezes it when warm-up ends. "
        "With a gradient it is the size of a leapfrog step."
    )
    x_label, y_label, log_x, log_y = "step", "σ", True, True

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.history.steps, snapshot.history.scale

    def draw(self, snapshots: dict[str, core.Snapshot]) -> None:
        scales = [each.history.scale for each in snapshots.values()]
        has_none = all(len(each) and np.isnan(each).all() for each in scales)
        if not self.set_placeholder("No move of this run has a walk's scale." if has_none else ""):
            super().draw(snapshots)


class Esjd(PerRunPlot):
    title = "Squared jump"
    about = (
        "ESJD: the mean squared distance that a step moves, with a rejection counting as zero. "
        "Higher is better."
    )
    x_label, y_label, log_x, log_y = "step", "ESJD", True, True

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.history.steps, snapshot.history.esjd


# A chain that has hardly moved is one tall spike, which must not flatten the true density.
HEADROOM = 3.2


class Histogram(PerRunPlot):
    title = "Histogram"
    about = (
        "Where the draws fall, over the true density where that is known. "
        "During warm-up it shows the latter half of the steps so far."
    )
    y_label = "density"
    y_always = (0.0,)

    def __init__(self) -> None:
        super().__init__()
        self.exact = self.line(pg.mkPen(theme.scheme.text), 1)
        self._fill = self.line(None, -1, brush=theme.scheme.true_density, fillLevel="enclosed")

    def points(self, snapshot: core.Snapshot) -> Points:
        return stairs(snapshot.parameter.histogram)

    def draw(self, snapshots: dict[str, core.Snapshot]) -> None:
        first = next(iter(snapshots.values())).parameter
        self.x_axis.name(first.name)
        self.x_axis.tick_like(first.trace.y)
        exact = first.exact_density or core.Curve(np.empty(0), np.empty(0))
        self.exact.show_points(exact.x, exact.y, antialias=True)
        self._fill.show_points(
            np.concatenate([exact.x[:1], exact.x, exact.x[-1:]]),
            np.pad(exact.y, min(1, len(exact.y))),
        )
        super().draw(snapshots)

    def extent(self) -> tuple[Extent, Extent]:
        across, (_, top) = super().extent()
        if not len(self.exact.xData):
            return across, (0.0, top)
        peak = bounds(self.exact.yData)[1]
        drawn = [curve.xData for curve in self.curves.values()]
        return bounds(*drawn, self.exact.xData), (0.0, min(max(top, peak), HEADROOM * peak))


class Autocorrelation(PerRunPlot):
    title = "Autocorrelation"
    about = "The correlation between draws this many steps apart. The faster it falls, the better."
    x_label, y_label, log_x = "lag in steps", "ACF", True
    y_always = (-0.1, 1.0)

    def __init__(self) -> None:
        super().__init__()
        self.add(pg.InfiniteLine(0, angle=0, pen=theme.scheme.border))

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.parameter.acf.x, snapshot.parameter.acf.y


class AutocorrelationTime(PerRunPlot):
    title = "Autocorrelation time"
    about = (
        "IACT: the steps that it takes to gain one independent draw. Lower is better. "
        "While the estimate keeps rising, the chain is too short to tell."
    )
    x_label, y_label, log_x, log_y = "step", "IACT in steps", True, True

    def points(self, snapshot: core.Snapshot) -> Points:
        return snapshot.parameter.iact.x, snapshot.parameter.iact.y
