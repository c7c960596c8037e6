"""One run's corner plot, beside its chains and its covariance."""

from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from mcmc_gui import theme
from mcmc_gui.child.messages import Frame
from mcmc_gui.views.page import Page
from mcmc_gui.views.posterior.chains import Ranks, Traces
from mcmc_gui.views.posterior.corner import Corner
from mcmc_gui.views.posterior.covariance import Covariance


class PosteriorTab(Page):
    def __init__(self) -> None:
        super().__init__()
        self.corner = Corner()
        self.traces, self.ranks, self.covariance = Traces(), Ranks(), Covariance()
        self._drawn: dict[Any, Any] = {}
        row, side = QHBoxLayout(), QVBoxLayout()
        for plot in (self.traces, self.ranks, self.covariance):
            side.addWidget(plot, stretch=1)
        row.addWidget(self.corner, stretch=5)
        row.addLayout(side, stretch=3)
        self.column.addLayout(row)

    def emptiness(self, frame: Frame) -> str:
        if frame.runs:
            return "This run has too few draws to show." * (frame.is_settled and not frame.chains)
        return "Press Run, or open or drop a session or another sampler's chains."

    def draw(self, frame: Frame) -> None:
        run = frame.runs[frame.focus.run]
        self.corner.draw(frame.corner, theme.colour_of(run.method), len(run.names))
        parts: dict[Any, Any] = {
            self.traces: frame.chains,
            self.ranks: frame.chains,
            self.covariance: frame.correlations,
        }
        self.covariance.setVisible(len(run.names) > 1)
        for chain_plot in (self.traces, self.ranks):
            chain_plot.setVisible(not run.is_weighted)
        for plot, part in parts.items():
            is_missing = plot.excuse("" if part else "Waiting for draws…")
            if not is_missing and part is not self._drawn.get(plot):
                plot.draw(part)
        self._drawn = parts
