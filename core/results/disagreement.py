"""Finds runs of one target that differ by more than their errors allow."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import mean_ess
from core.diagnostics.wording import listed
from core.results.judging import exact_doubts
from core.results.record import RunRecord

# Shares of draws below these quantiles are compared, since means may have no finite variance.
LEVELS = (0.1, 0.5, 0.9)
# Standard errors. With a thousand parameters a false alarm is still rarer than one in a thousand.
THRESHOLD = 5.5
# Below this the error is itself unknown, and the run's own verdict says so.
LEAST_ESS = 30
MOST_DRAWS = 4000


def disagreements(records: Mapping[str, RunRecord]) -> dict[str, list[str]]:
    doubts: dict[str, list[str]] = {label: [] for label in records}
    for (one, first), (other, second) in combinations(records.items(), 2):
        if not _of_one_target(first, second) or not (names := _differing(first, second)):
            continue
        # Where the exact answer shows which is wrong, the other is not in doubt.
        wrong = [label for label in (one, other) if exact_doubts(records[label])]
        for label in wrong or (one, other):
            doubts[label].append(
                f"{one} and {other} disagree about {listed(names)} beyond their errors, so at "
                "least one has missed part of the target: trust the one that found more of it."
            )
    return doubts


def _of_one_target(first: RunRecord, second: RunRecord) -> bool:
    one, other = first.target, second.target
    words = ("title", "free", "builtin", "model_file")
    is_same = all(getattr(one, word) == getattr(other, word) for word in words)
    is_same &= len({one.fingerprint, other.fingerprint} - {""}) < 2
    return is_same and min(first.draws.shape[1], second.draws.shape[1]) >= LEAST_ESS


def _differing(first: RunRecord, second: RunRecord) -> list[str]:
    dim = len(first.target.free)
    both = [r.draws[:, :: 1 + r.draws.shape[1] // MOST_DRAWS, :dim] for r in (first, second)]
    cuts = np.mean([np.quantile(draws, LEVELS, axis=(0, 1)) for draws in both], axis=0)
    sizes = [mean_ess(draws) for draws in both]
    # A parameter that has hardly moved holds back the others, however well they seem to mix.
    if not np.min(sizes) >= LEAST_ESS:
        return []
    differs = np.zeros(dim, dtype=bool)
    for cut in cuts:
        (one, one_ess), (other, other_ess) = (
            _share_below(draws, cut, size) for draws, size in zip(both, sizes, strict=True)
        )
        spread = 0.5 * (one + other) * (1 - 0.5 * (one + other))
        error = np.sqrt(spread * (1 / one_ess + 1 / other_ess))
        differs |= np.abs(one - other) > THRESHOLD * error
    return [name for name, flag in zip(first.names, differs, strict=False) if flag]


def _share_below(draws: Floats, cut: Floats, ess: Floats) -> tuple[Floats, Floats]:
    below = (draws <= cut).astype(float)
    return below.mean(axis=(0, 1)), np.fmin(mean_ess(below), ess)
