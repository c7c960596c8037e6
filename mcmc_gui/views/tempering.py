"""The Tempering tab: the ladder, its swap rates, and the replicas' paths through the rungs."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

import core
from mcmc_gui import theme
from mcmc_gui.plots.legend import SOLID, LegendEntry
from mcmc_gui.plots.plot import Page, Plot
from mcmc_gui.state.status_text import counted
from mcmc_gui.text import elided, plain_label, tooltip
from mcmc_gui.worker.replies import Frame, Ladder

# Enough for a round trip or two.
STEPS_PER_RUNG, MAX_STEPS = 15, 250
HIGHLIGHTED = 3  # replicas drawn in colour
MAX_LABELS = 10
ABOUT = (
    "The barrier is the sum of the swaps' rejection rates: about twice as many rungs serve best. "
    "A round trip takes a replica from the reference to the target and back, and each can bring "
    "a new mode. The density's integral is the evidence where every parameter has a prior."
)


def _legs(ladder: Ladder) -> tuple[Any, Any]:
    """The first leg, and the second or None."""
    first = ladder.findings["ladder"]
    return first, first.get("fixed")


def _in_a_line(ladder: Ladder, key: str, shared: int = 0) -> Any:
    """The legs end to end, from the learned reference through the target to the fixed one."""
    first, second = _legs(ladder)
    return np.append(first[key][::-1], second[key][shared:]) if second else np.asarray(first[key])


def _rung_ticks(count: int) -> list[list[tuple[float, str]]]:
    stride = math.ceil(count * theme.scheme.text_scale / MAX_LABELS)
    return [[(rung, str(rung)) for rung in range(1, count + 1, stride)]]


class LadderPlot(Plot):
    title = "Ladder"
    about = (
        "β is the inverse temperature. The rung with β = 1 samples the target, and one with "
        "β = 0 a plain reference. With two legs the learned reference comes first, and the fixed "
        "one last. The rungs crowd where the density changes most."
    )
    x_label, y_label = "rung", "β"

    def __init__(self) -> None:
        super().__init__()
        colour = theme.colour_of("tempering")
        self.curve, self.points = self.line(pg.mkPen(colour)), self.dots(colour, 9)

    def draw(self, ladder: Ladder) -> None:
        betas = _in_a_line(ladder, "betas", shared=1)
        rungs = 1 + np.arange(len(betas))
        self.curve.setData(rungs, betas, antialias=True)
        self.points.setData(rungs, betas)
        self.x_axis.setTicks(_rung_ticks(len(betas)))
        self.set_ranges((0.5, len(betas) + 0.5), (-0.05, 1.05))


class SwapRatePlot(Plot):
    title = "Swap rates"
    about = (
        "How often neighbouring rungs exchange their points. Tuning spaces the rungs so that the "
        "bars are level. One low bar would be a bottleneck for every replica."
    )
    x_label, y_label = "between rungs", "accepted"

    def __init__(self) -> None:
        super().__init__()
        colour = theme.colour_of("tempering")
        self.bars = self.add(
            pg.BarGraphItem(x=[], height=[], width=0.8, brush=colour, pen=pg.mkPen(None))
        )

    def draw(self, ladder: Ladder) -> None:
        rates = np.nan_to_num(_in_a_line(ladder, "swap_rates"))
        self.bars.setOpts(x=1.5 + np.arange(len(rates)), height=rates)
        self.x_axis.setTicks(_rung_ticks(len(rates) + 1))
        self.set_ranges((0.5, len(rates) + 1.5), (0, 1))


class ReplicaPathPlot(Plot):
    title = "Replicas' paths"
    about = (
        "Each line follows one replica of the first chain through its latest swaps. Long runs "
        "from edge to edge carry fresh draws from the reference down to the target."
    )
    x_label, y_label = "steps ago", "rung"

    def __init__(self) -> None:
        super().__init__()
        self.others = self.line(pg.mkPen(theme.scheme.warmup))
        entries = [
            LegendEntry(theme.series(n), SOLID, f"replica {n + 1}") for n in range(HIGHLIGHTED)
        ]
        self.curves = [self.line(pg.mkPen(entry.colour, width=2), 1) for entry in entries]
        self._entries = entries
        self.box.invertX()

    def draw(self, ladder: Ladder) -> None:
        steps = min(MAX_STEPS, STEPS_PER_RUNG * ladder.replicas.shape[1])
        replicas, (first, second) = ladder.replicas[-steps:], _legs(ladder)
        turned = len(first["betas"]) if second else 1
        replicas = np.hstack([replicas[:, :turned][:, ::-1], replicas[:, turned:]])
        rungs = 1.0 + np.argsort(replicas, axis=1).T
        target = "" if theme.scheme.text_scale > 1 else f" ({turned} is the target)"
        self.y_axis.name(f"rung{target}", max_length=40)
        self.heading.setText(self.title if target else f"{self.title}: the target is rung {turned}")
        count, length = rungs.shape
        ago = np.arange(length)[::-1]
        for replica, curve in enumerate(self.curves):
            curve.setData(*((ago, rungs[replica]) if replica < count else ([], [])))
        rest = np.pad(rungs[HIGHLIGHTED:], [(0, 0), (0, 1)], constant_values=np.nan)
        self.others.setData(np.tile([*ago, 0], len(rest)), rest.ravel(), connect="finite")
        others = [LegendEntry(theme.scheme.border, SOLID, "the others")] * bool(len(rest))
        self.set_entries([*self._entries[:count], *others])
        self.y_axis.setTicks(_rung_ticks(count))
        self.set_ranges((0, steps - 1), (0.7, count + 0.3))


class TemperingTab(Page):
    def __init__(self) -> None:
        super().__init__()
        self.summary = plain_label(wrap=True)
        self.summary.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.summary.setToolTip(tooltip(ABOUT))
        self.rungs, self.swaps, self.paths = LadderPlot(), SwapRatePlot(), ReplicaPathPlot()
        grid = QGridLayout()
        grid.addWidget(self.rungs, 0, 0)
        grid.addWidget(self.swaps, 0, 1)
        grid.addWidget(self.paths, 1, 0, 1, 2)
        self.paths.x_axis.is_whole = True
        for row in range(2):
            grid.setRowStretch(row, 1)
        self.column.addWidget(self.summary)
        self.column.addLayout(grid, stretch=1)

    def placeholder_text(self, frame: Frame) -> str:
        if frame.ladder:
            return ""
        has_tempering = any(run.method == "tempering" for run in frame.runs.values())
        if has_tempering and not frame.is_up_to_date:
            return "Waiting for the ladder…"
        return "Tick tempering under Methods, then press Run to see its ladder."

    def draw(self, frame: Frame) -> None:
        assert frame.ladder
        first, second = _legs(frame.ladder)
        legs = {"learned leg, ": first, "fixed leg, ": second} if second else {"": first}
        summary = [
            f"{name}{len(leg['betas'])} rungs, barrier {leg['barrier']:.2f}, "
            + counted(leg["round_trips"], "round trip")
            for name, leg in legs.items()
        ]
        if evidence := frame.ladder.findings.get("log_evidence"):
            label = core.evidence_label(frame.ladder.findings)
            summary.append(f"{label} {evidence['value']:.3f} ± {evidence['error']:.2g}")
        self.summary.setText(f"{elided(frame.ladder.label)}: {'  ·  '.join(summary)}")
        for plot in (self.rungs, self.swaps, self.paths):
            plot.draw(frame.ladder)
