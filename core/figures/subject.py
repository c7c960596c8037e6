"""What a figure is drawn from: a run of ours, or another program's chains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import iact
from core.diagnostics.series import motionless
from core.errors import InputError
from core.results.record import History


@dataclass(frozen=True)
class Subject:
    draws: Floats  # (chain, draw, parameter)
    names: Sequence[str]
    labels: Mapping[str, str] = field(default_factory=dict)  # LaTeX, by name
    thin: int = 1
    warmup_draws: Floats | None = None
    warmup_thin: int = 1
    history: History | None = None
    warmup_steps: int = 0
    target_rate: float | None = None
    title: str = ""
    chosen: Sequence[str] = ()  # the parameters to show; if none, as many as fit
    weights: Floats | None = None  # (chain, draw); `figure` resamples the draws by them

    def shown(self, most: int, slowest: bool = False) -> tuple[list[int], str]:
        """The columns to draw, and a caption that says so if they are not all."""
        dim = len(self.names)
        if self.chosen:
            return [list(self.names).index(name) for name in self.chosen], ""
        varies = ~motionless(self.draws).all(axis=0) & np.isfinite(self.draws).any(axis=(0, 1))
        columns = np.flatnonzero(varies) if varies.any() else np.arange(dim)
        if len(columns) <= most:
            which = "The {} that vary"
        elif slowest and self.draws.size:
            by_speed = np.argsort(-iact(self.draws)[columns], kind="stable")
            columns, which = np.sort(columns[by_speed[:most]]), "The {} slowest"
        else:
            columns, which = columns[:most], "The first {}"
        caption = f"{which.format(len(columns))} of {dim:,} parameters"
        return columns.tolist(), caption if len(columns) < dim else ""

    def require_draws(self, kind: str) -> None:
        if self.draws.shape[1] < 2:
            raise InputError(f"there are too few draws for the {kind} plot: run for longer")
