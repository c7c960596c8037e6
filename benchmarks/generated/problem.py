"""A posterior in its plain coordinates, with exact draws from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.stats import kurtosis

from benchmarks import cases
from benchmarks.disguise import Disguise, Intervals

DRAWS = 40_000  # which puts a mean within 0.005 sd
# Beyond this kurtosis, 15% is under 3.5 standard errors of the sd of 1,000 exact draws.
HEAVY_KURTOSIS = 8


@dataclass(frozen=True)
class Problem:
    names: list[str]
    log_density: Callable[[np.ndarray], float]
    draws: np.ndarray  # one labelling or sign is enough, where `view` folds the others onto it
    log_evidence: float
    bounds: Intervals = field(default_factory=dict)
    periodic: Intervals = field(default_factory=dict)
    logged: tuple[str, ...] = ()  # judged on a log scale
    view: Callable[[np.ndarray], np.ndarray] = np.asarray
    blocks: Sequence[Sequence[int]] = ()  # interchangeable columns, ordered by the first of each
    weights: np.ndarray | None = None
    mode_of: Callable[[np.ndarray], np.ndarray] | None = None
    is_heavy: bool = False  # for a reason too rare to show in the draws

    def judged(self, draws: np.ndarray) -> np.ndarray:
        """Draws in the answer's terms: in one labelling, where a wrong width cannot hide."""
        draws = np.array(self.view(draws))
        is_logged = np.isin(self.names, self.logged)
        draws[..., is_logged] = np.log(draws[..., is_logged])
        return in_order(draws, self.blocks) if self.blocks else draws

    def case(self, name: str, disguise: Disguise) -> cases.Case:
        target = disguise.target(self.log_density, self.names, self.bounds, self.periodic)
        tails = kurtosis(self.judged(self.draws), fisher=False).max()
        is_heavy = bool(self.is_heavy or tails > HEAVY_KURTOSIS)
        plain = cases.from_draws(name, target, self.draws, is_heavy, self.judged)
        plain = replace(plain, weights=self.weights, mode_of=self.mode_of)
        if self.blocks:
            plain = cases.labelled(plain, [block[0] for block in self.blocks])
        return replace(
            plain,
            view=lambda draws: self.judged(disguise.undo(draws)),
            mode_of=plain.mode_of and (lambda draws: plain.mode_of(disguise.undo(draws))),
            log_evidence=float(self.log_evidence),
        )


def in_order(draws: np.ndarray, blocks: Sequence[Sequence[int]]) -> np.ndarray:
    """With the blocks of each draw sorted by their first columns."""
    draws, columns = np.array(draws), np.array(blocks)
    values = draws[..., columns]
    draws[..., columns] = np.take_along_axis(values, values[..., :1].argsort(axis=-2), axis=-2)
    return draws


def log_uniform(rng: np.random.Generator, low: float, high: float, size: int | None = None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))
