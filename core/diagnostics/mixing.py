"""Tells chains that sit apart from chains that are too short, and says what would help."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from core.arrays import Bools, Floats
from core.diagnostics.autocorrelation import iact
from core.diagnostics.convergence import MAX_RHAT, Convergence
from core.diagnostics.wording import count, listed, printable

# A chain shorter than this many autocorrelation times underestimates its own IACT.
MIN_IACTS = 50
# Chains that each mix well and still differ this much will not meet by running a little longer.
SEPARATE_RHAT = 1.1


@dataclass(frozen=True)
class Circumstances:
    """What is known of the run beyond its draws, which keeps the advice to the point."""

    is_tempered: bool
    is_unfinished: bool  # another reason says to run for longer


NOTHING_KNOWN = Circumstances(is_tempered=False, is_unfinished=False)


def poor_mixing(
    draws: Floats, names: np.ndarray, found: Convergence, failing: Bools, run: Circumstances
) -> Iterator[str]:
    """One reason for each remedy, naming the worst parameters first."""
    chains, length, _ = draws.shape
    # Chains that sit apart also have a tiny ESS, but then each alone has a short IACT.
    slow = failing & (found.ess_bulk < MIN_IACTS * chains)
    alone = [iact(chain[None][:, :, slow]) for chain in draws]
    short = slow.copy()
    short[slow] = ~(np.median(alone, axis=0) * MIN_IACTS < length)
    apart = failing & ~short & (found.rhat >= SEPARATE_RHAT)
    remedy = "give the ladder more rungs" if run.is_tempered else "try tempering"
    too_short = "The chains are too short" if chains > 1 else "The chain is too short"

    if apart.any():
        who, worst, whose = _worst_first(names, apart, found.rhat)
        subject = "The chains" if chains > 1 else "The two halves of the chain"
        yield (
            f"{subject} cover different regions of {who} (R-hat {found.rhat[worst]:.2f}{whose}). "
            f"There may be several modes: {remedy}, and look at the trace."
        )
    if run.is_unfinished:
        return
    if short.any():
        who, worst, whose = _worst_first(names, short, -found.ess_bulk)
        yield (
            f"{too_short} to estimate the IACT of {who} (ESS {count(found.ess_bulk[worst])} and "
            f"R-hat {found.rhat[worst]:.2f}{whose}). Run for much longer. If the trace jumps "
            f"between levels, {remedy}. If it drifts without end, the density may be improper and "
            "need bounds or a prior."
        )
    elif (rest := failing & ~apart).any():
        yield f"{too_short} for {_shortfall(names, found, rest)}"


def _shortfall(names: np.ndarray, found: Convergence, which: Bools) -> str:
    """R-hat − 1 and 1/ESS both fall as 1/length, which gives the length that would do."""
    ess = np.minimum(found.ess_bulk, found.ess_tail)
    factors = np.fmax(found.least_ess / ess, (found.rhat - 1) / (MAX_RHAT - 1))
    signs = []
    if (found.rhat[which] >= MAX_RHAT).any():
        _, worst, whose = _worst_first(names, which, found.rhat)
        signs.append(f"R-hat {found.rhat[worst]:.3f}{whose}, and it should be under {MAX_RHAT}")
    if (ess[which] < found.least_ess).any():
        _, worst, whose = _worst_first(names, which, -ess)
        part = "bulk" if ess[worst] == found.ess_bulk[worst] else "tail"
        signs.append(
            f"{part} ESS {count(ess[worst])}{whose}, and it should reach {found.least_ess:,}"
        )
    who, worst, _ = _worst_first(names, which, factors)
    factor = count(np.floor(factors[worst]) + 1)
    return f"{who} ({'; '.join(signs)}). Run about {factor} times as long."


def _worst_first(names: np.ndarray, which: Bools, badness: Floats) -> tuple[str, int, str]:
    """The names as a list, the index of the worst, and its name again if there are several."""
    indices = np.flatnonzero(which)[np.argsort(-badness[which], kind="stable")]
    whose = f" for {printable(names[indices[0]])}" if len(indices) > 1 else ""
    return listed(names[indices]), indices[0], whose
