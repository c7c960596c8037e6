"""The Live tab: a trace for each run, above plots that compare the runs as they go."""

from __future__ import annotations

import math
from html import escape
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLabel

import core
from mcmc_gui import theme
from mcmc_gui.plots.legend import Legend, LegendEntry, divergence_entry, run_entries
from mcmc_gui.plots.plot import Page
from mcmc_gui.text import tooltip
from mcmc_gui.views.live_plots import (
    Acceptance,
    Autocorrelation,
    AutocorrelationTime,
    Esjd,
    Histogram,
    PerRunPlot,
    Scale,
    Trace,
)
from mcmc_gui.worker.replies import Frame

ABOUT = (
    "This method mixes several kinds of move, and gives the highest probability to those that "
    "move the slowest parameter furthest per evaluation of the log density."
)
BAR_LENGTH = 10  # characters in the bar of a move with probability 1
MIN_TRIED = 10  # for an acceptance rate to be shown


class MoveMix(QLabel):
    """The probability and acceptance rate of each move, for methods that mix several."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setWordWrap(True)
        self.setToolTip(tooltip(ABOUT))
        # Each round counts afresh, so a move keeps its last rate until it has a new one.
        self._rates: dict[tuple[str, str], float] = {}
        self._steps: dict[str, int] = {}

    def draw(
        self,
        snapshots: dict[str, core.Snapshot],
        entries: dict[str, LegendEntry],
        selected: str = "",
    ) -> None:
        """Of several runs that mix moves, only the selected one, or else the first, has room."""
        steps = {label: snapshot.status.steps for label, snapshot in snapshots.items()}
        if steps.keys() != self._steps.keys() or any(steps[k] < self._steps[k] for k in steps):
            self._rates.clear()  # these are other runs
        self._steps = steps
        lines = {
            label: self._line(label, snapshot, entries[label].colour)
            for label, snapshot in snapshots.items()
            if snapshot.status.steps and snapshot.findings.get("moves")
        }
        self.setVisible(bool(lines) and not theme.scheme.is_teaching)
        self.setText(lines.get(selected) or next(iter(lines.values()), ""))

    def _line(self, label: str, snapshot: core.Snapshot, colour: str) -> str:
        parts = []
        for name, move in sorted(snapshot.findings["moves"].items(), key=lambda m: -m[1]["share"]):
            if move.get("tried", MIN_TRIED) >= MIN_TRIED:  # older sessions do not say
                self._rates[label, name] = move["acceptance_rate"]
            rate = self._rates.get((label, name), math.nan)
            parts.append(
                f'<nobr><span style="color:{colour}">{_bar(move["share"])}</span> '
                f"{escape(name)} {move['share']:.0%}{_accepted(rate)}{_leapfrog(move)}</nobr>"
            )
        return f"<b>Moves of {escape(label)}:</b> " + " &nbsp; ".join(parts)


def _bar(share: float) -> str:
    return "▮" * max(1, round(BAR_LENGTH * share))


def _accepted(rate: float) -> str:
    words = f" ({rate:.0%} accepted)" if rate >= 0 else ""
    return f'<span style="color:{theme.scheme.muted}">{words}</span>'


def _leapfrog(move: dict[str, Any]) -> str:
    if "step_size" not in move:
        return ""
    return f", step size {move['step_size']:.2g}, {move['evaluations_each']:.0f} evaluations each"


SHARED_PLOTS = [Acceptance, Scale, Esjd, Histogram, Autocorrelation, AutocorrelationTime]
TEACHING_PLOTS = [Acceptance, Histogram, Autocorrelation]
COLUMNS = 3
# More would be too narrow to read.
MAX_TRACES = 4


class LiveTab(Page):
    def __init__(self) -> None:
        super().__init__()
        self.traces = [Trace() for _ in range(MAX_TRACES)]
        kinds = TEACHING_PLOTS if theme.scheme.is_teaching else SHARED_PLOTS
        self.plots: dict[type[PerRunPlot], Any] = {kind: kind() for kind in kinds}
        self.legend, self.moves = Legend(), MoveMix()
        self._layout_key: object = None
        self._drawn: object = None

        row, grid = QHBoxLayout(), QGridLayout()
        for trace in self.traces:
            row.addWidget(trace, stretch=1)
        for index, plot in enumerate(self.plots.values()):
            grid.addWidget(plot, *divmod(index, COLUMNS))
        self.column.addWidget(self.legend)
        self.column.addLayout(row, stretch=1)
        self.column.addLayout(grid, stretch=len(kinds) // COLUMNS)
        self.column.addWidget(self.moves)

    def placeholder_text(self, frame: Frame) -> str:
        if frame.snapshots:
            return ""
        if frame.runs:
            return "A file of chains does not say how they were tuned. See Results and Mixing."
        return "Choose a target and methods on the left, then press Run to watch them tune."

    def draw(self, frame: Frame) -> None:
        snapshots = frame.snapshots
        entries = {k: entry for k, entry in run_entries(frame).items() if k in snapshots}
        traced = list(entries)[:MAX_TRACES]
        if frame.selection.run in entries and frame.selection.run not in traced:
            traced[-1] = frame.selection.run
        has_exact_density = any(snapshot.parameter.exact_density for snapshot in snapshots.values())
        laws = list(dict.fromkeys(run.law for run in frame.runs.values() if run.law))
        marks = [frame.runs[label].divergences for label in traced]
        has_diverged = any(each and len(each.x) for each in marks)
        if (key := (entries, traced, has_exact_density, laws, has_diverged)) != self._layout_key:
            self._layout_key, self._drawn = key, None
            self.plots[Acceptance].show_laws(laws)
            self._lay_out(entries, traced, has_exact_density, has_diverged)
        if frame.runs is not self._drawn:
            self._drawn = frame.runs
            for plot in (*self.traces[: len(traced)], *self.plots.values()):
                plot.draw(snapshots)
            for trace, divergences in zip(self.traces, marks, strict=False):
                trace.mark(divergences)
        self.moves.draw(snapshots, entries, frame.selection.run)
        if theme.scheme.is_teaching:
            for trace, label in zip(self.traces, traced, strict=False):
                verdict = (frame.verdicts or {}).get(label)
                trace.show_score(label, snapshots[label].efficiency.ess, verdict)

    def _lay_out(
        self,
        entries: dict[str, LegendEntry],
        traced: list[str],
        has_exact_density: bool,
        has_diverged: bool,
    ) -> None:
        exact = LegendEntry(theme.scheme.text, "──", "true density")
        self.plots[Histogram].own_entries = [exact] if has_exact_density else []
        if self.enlarged in self.traces[len(traced) :]:
            self.enlarge(None)
        for index, trace in enumerate(self.traces):
            trace.setVisible(index < len(traced))
            if index < len(traced):
                trace.follow(entries[traced[index]])
        for plot in self.plots.values():
            plot.reset(entries)
        plots = self.traces[0], *self.plots.values()
        others = [entry for plot in plots for entry in plot.own_entries]
        self.legend.set_entries([*entries.values(), *others] + [divergence_entry()] * has_diverged)
