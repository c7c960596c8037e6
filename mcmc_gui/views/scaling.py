"""The Scaling tab: how efficient a proposal is at each acceptance rate."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout

import core
from mcmc_gui import theme
from mcmc_gui.controls.setup_panel import SweepPanel
from mcmc_gui.plots.legend import DOTTED, Legend, LegendEntry, rate_entry
from mcmc_gui.plots.plot import Page, Plot, bounds
from mcmc_gui.state.status_text import format_number
from mcmc_gui.text import plain_label
from mcmc_gui.worker.replies import Frame, SweepResult

PLACEHOLDER = "Press Sweep to try a proposal at many scales σ on the target chosen on the left."


def _names(results: list[core.Sweep]) -> list[str]:
    is_mixed = len({result.proposal for result in results}) > 1
    return [f"d = {len(each.target.free)}" + f", {each.proposal}" * is_mixed for each in results]


def _series(results: list[core.Sweep], units: list[float]) -> Iterator[tuple[str, Any, Any, Any]]:
    """The name, acceptance rates, ESJD and its errors of each dimension, or of each start."""
    for result, name, unit in zip(results, _names(results), units, strict=True):
        for index, start in enumerate(result.starts):
            curve = result.acceptance_by_start[index], result.esjd_by_start[index] / unit
            yield f"{name}, from {start[0]:g}", *curve, None
        if not len(result.starts):
            yield name, result.acceptance_rates, result.esjd / unit, result.esjd_errors / unit


class _AgainstAcceptance(Plot):
    x_label = "acceptance rate"

    def reset(self, axes: core.SweepAxes) -> None:
        self.clear()
        self.curves: list[pg.PlotCurveItem] = []
        self.entries = [rate_entry(law) for law in axes.limits]
        self.rate_lines = [
            self.add(pg.InfiniteLine(law.rate, pen=rate_entry(law).pen)) for law in axes.limits
        ]

    def add_series(self, name: str, x: Any, y: Any, errors: Any = None) -> None:
        entry = LegendEntry(theme.series(len(self.curves)), "●", name)
        self.entries.insert(len(self.curves), entry)
        y = self.y_axis.to_position(y)
        self.curves.append(self.line(pg.mkPen(entry.colour)))
        self.curves[-1].setData(x, y, antialias=True, connect="finite")
        self.dots(entry.colour, 6).setData(x[np.isfinite(y)], y[np.isfinite(y)])
        if errors is not None:
            ends = np.column_stack([y - errors, y + errors]).ravel()
            self.line(pg.mkPen(entry.colour)).setData(np.repeat(x, 2), ends, connect="pairs")


class EsjdPlot(_AgainstAcceptance):
    title = "Squared jump against acceptance"
    about = (
        "Each point is a walk with one σ, with its standard error. Small steps lie to the right "
        "and large ones to the left. In many dimensions the curve meets the limit h(ℓ), whose "
        "peak is at the dashed line. Off N(0, I), the limit is scaled to the measured peak. "
        "A Hamiltonian step takes several evaluations, so its jump is divided among them."
    )
    y_label = "ESJD"

    def draw(self, sweeps: list[SweepResult]) -> None:
        results = [each.result for each in sweeps]
        self.reset(axes := core.sweep_axes(results))
        self.y_axis.name(axes.esjd_label, len(axes.esjd_label))
        for each in _series(results, axes.units):
            self.add_series(*each)
        self.entries.append(LegendEntry(theme.scheme.muted, DOTTED, "limit h(ℓ)"))
        for limit in axes.limits.values():
            self.line(self.entries[-1].pen).setData(
                limit.x, limit.y, antialias=True, connect="finite"
            )
        scaled = zip((each.adaptive for each in sweeps), axes.units, strict=True)
        adaptive_points = np.reshape([(at[0], at[1] / unit) for at, unit in scaled if at], (-1, 2))
        self.adaptive_points = self.dots(theme.scheme.text, 12, "star")
        self.adaptive_points.setData(pos=adaptive_points)
        if len(adaptive_points):
            self.entries.append(LegendEntry(theme.scheme.text, "★", "adaptive walk"))
        self.legend.set_entries(self.entries)
        top = bounds(
            *(limit.y for limit in axes.limits.values()), *(curve.yData for curve in self.curves)
        )[1]
        self.include((0, 1), (0, 1.05 * top))


class IactPlot(_AgainstAcceptance):
    title = "Autocorrelation time"
    about = (
        "The steps for one independent draw, averaged over the parameters. It is lowest about "
        "where the squared jump is highest. Scales with too short a chain to tell are left out."
    )
    y_label, log_y = "IACT in steps", True

    def draw(self, sweeps: list[SweepResult]) -> None:
        results = [each.result for each in sweeps]
        self.reset(axes := core.sweep_axes(results))
        self.y_axis.name(axes.iact_label, len(axes.iact_label))
        for result, name in zip(results, _names(results), strict=True):
            self.add_series(name, result.acceptance_rates, result.iact)
        self.legend.set_entries(self.entries)
        self.include((0, 1), bounds(*(curve.yData for curve in self.curves)))


class ScalingTab(Page):
    def __init__(self, controls: SweepPanel) -> None:
        super().__init__()
        self.controls, self.legend = controls, Legend()
        self.esjd_plot, self.iact_plot = EsjdPlot(), IactPlot()
        self.peaks = plain_label(wrap=True)
        self.peaks.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._drawn: object = None
        row = QHBoxLayout()
        row.addWidget(self.esjd_plot, stretch=3)
        row.addWidget(self.iact_plot, stretch=2)
        controls.setFont(theme.system_font())
        self.column.addWidget(controls)
        self.column.addWidget(self.legend)
        self.column.addLayout(row, stretch=1)
        self.column.addWidget(self.peaks)

    def draw(self, frame: Frame) -> None:
        self.controls.button.setEnabled(not frame.study)
        sweeps = [each for each in frame.sweeps if len(each.result.scales)]
        why = "" if sweeps else "Warming up…" if frame.sweeps and frame.study else PLACEHOLDER
        is_empty = self.esjd_plot.set_placeholder(why)
        if not self.iact_plot.is_enlarged:
            self.iact_plot.setVisible(not is_empty)
        self.peaks.setVisible(not theme.scheme.is_teaching)
        if frame.sweeps is not self._drawn:
            self._drawn = frame.sweeps
            if sweeps:
                self.esjd_plot.draw(sweeps)
                self.iact_plot.draw(sweeps)
            self.legend.set_entries(self.esjd_plot.legend.entries)
            self.peaks.setText("\n".join(_peak(each.result) for each in sweeps))


def _peak(result: core.Sweep) -> str:
    best, name = result.best, f"{result.target.title}, d = {len(result.target.free)}"
    if result.doubts:
        return f"{name}: {' '.join(result.doubts)}"
    return (
        f"{name}: best at acceptance {best.acceptance_rate:.3f}, σ = {format_number(best.scale)}, "
        f"{result.esjd_label} {format_number(best.esjd)}. "
        f"Aiming at {result.law.rate} loses {result.given_away:.1%}."
    )
