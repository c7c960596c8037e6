"""The Scaling tab: how efficient a random walk is at each acceptance rate."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout

import core
from mcmc_gui import theme
from mcmc_gui.child.messages import Frame, Swept
from mcmc_gui.controls.sweep_panel import SweepPanel
from mcmc_gui.state.wording import figure
from mcmc_gui.text import plain_label
from mcmc_gui.views.legend import DASHED, DOTTED, Key, Legend
from mcmc_gui.views.page import Page
from mcmc_gui.views.plot import Plot, bounds

INVITATION = "Press Sweep to try a walk at many scales σ on the target that is chosen on the left."


def _series(sweeps: list[Swept]) -> Iterator[tuple[str, Any, Any, Any]]:
    """The name, acceptance rates, ESJD and its errors of each dimension, or of each start."""
    for found in (each.found for each in sweeps):
        name = f"d = {len(found.target.free)}"
        for index, start in enumerate(found.starts):
            curve = found.acceptance_by_start[index], found.esjd_by_start[index]
            yield f"{name}, from {start[0]:g}", *curve, None
        if not len(found.starts):
            yield name, found.acceptance_rates, found.esjd, found.esjd_errors


class _AgainstAcceptance(Plot):
    x_label = "acceptance rate"

    def begin(self) -> None:
        self.clear()
        self.curves: list[pg.PlotCurveItem] = []
        self.keys = [Key(theme.look.ink, DASHED, str(core.TARGET_RATE))]
        self.add(pg.InfiniteLine(core.TARGET_RATE, pen=self.keys[0].pen))

    def measure(self, name: str, x: Any, y: Any, errors: Any = None) -> None:
        key = Key(theme.series(len(self.curves)), "●", name)
        self.keys.insert(len(self.curves), key)
        y = self.y_axis.place(y)
        self.curves.append(self.line(pg.mkPen(key.colour)))
        self.curves[-1].setData(x, y, antialias=True, connect="finite")
        self.dots(key.colour, 6).setData(x[np.isfinite(y)], y[np.isfinite(y)])
        if errors is not None:
            ends = np.column_stack([y - errors, y + errors]).ravel()
            self.line(pg.mkPen(key.colour)).setData(np.repeat(x, 2), ends, connect="pairs")


class Efficiency(_AgainstAcceptance):
    title = "Squared jump against acceptance"
    about = (
        "Each point is a walk with one σ, with its standard error. Small steps lie to the right "
        "and large ones to the left. In many dimensions the curve meets the limit h(ℓ), whose "
        "peak is at 0.234. Off N(0, I), the limit is scaled to the measured peak."
    )
    y_label = "ESJD"

    def draw(self, sweeps: list[Swept]) -> None:
        self.begin()
        for each in _series(sweeps):
            self.measure(*each)
        limit = sweeps[-1].found.limit
        self.keys.append(Key(theme.look.muted, DOTTED, "limit h(ℓ)"))
        self.line(self.keys[-1].pen).setData(limit.x, limit.y, antialias=True, connect="finite")
        landings = np.reshape([each.landed for each in sweeps if each.landed], (-1, 2))
        self.landings = self.dots(theme.look.ink, 12, "star")
        self.landings.setData(pos=landings)
        self.keys += [Key(theme.look.ink, "★", "adaptive landed")] * bool(len(landings))
        self.legend.show_keys(self.keys)
        top = bounds(limit.y, *(curve.yData for curve in self.curves))[1]
        self.cover((0, 1), (0, 1.05 * top))


class Memory(_AgainstAcceptance):
    title = "Autocorrelation time"
    about = (
        "The steps for one independent draw, averaged over the parameters. It is lowest about "
        "where the squared jump is highest. Scales with too short a chain to tell are left out."
    )
    y_label, log_y = "IACT in steps", True

    def draw(self, sweeps: list[Swept]) -> None:
        self.begin()
        for found in (each.found for each in sweeps):
            self.measure(f"d = {len(found.target.free)}", found.acceptance_rates, found.iact)
        self.legend.show_keys(self.keys)
        self.cover((0, 1), bounds(*(curve.yData for curve in self.curves)))


class ScalingTab(Page):
    def __init__(self, controls: SweepPanel) -> None:
        super().__init__()
        self.controls, self.legend = controls, Legend()
        self.efficiency, self.memory = Efficiency(), Memory()
        self.peaks = plain_label(wrap=True)
        self.peaks.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._drawn: object = None
        row = QHBoxLayout()
        row.addWidget(self.efficiency, stretch=3)
        row.addWidget(self.memory, stretch=2)
        self.column.addWidget(controls)
        self.column.addWidget(self.legend)
        self.column.addLayout(row, stretch=1)
        self.column.addWidget(self.peaks)

    def draw(self, frame: Frame) -> None:
        self.controls.button.setEnabled(not frame.study)
        sweeps = [each for each in frame.sweeps if len(each.found.scales)]
        why = "" if sweeps else "Warming up…" if frame.sweeps and frame.study else INVITATION
        self.memory.setVisible(not self.efficiency.excuse(why))
        if frame.sweeps is not self._drawn:
            self._drawn = frame.sweeps
            if sweeps:
                self.efficiency.draw(sweeps)
                self.memory.draw(sweeps)
            self.legend.show_keys(self.efficiency.legend.keys)
            self.peaks.setText("\n".join(_peak(each.found) for each in sweeps))


def _peak(found: core.Sweep) -> str:
    best, name = found.best, f"{found.target.title}, d = {len(found.target.free)}"
    if found.doubts:
        return f"{name}: {' '.join(found.doubts)}"
    return (
        f"{name}: best at acceptance {best.acceptance_rate:.3f}, σ = {figure(best.scale)}, "
        f"ESJD {figure(best.esjd)}. Aiming at {core.TARGET_RATE} loses {found.given_away:.1%}."
    )
