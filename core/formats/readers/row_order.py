"""Which rows of a table make each chain, and in what order."""

import numpy as np

from core.arrays import Floats, Ints
from core.formats.readers.contents import UnreadableError

# The last rows are enough to show a pattern.
SAMPLE_ROWS = 5000
# Of the rank correlation between row and likelihood. Nested samples have nearly 1, and chains 0.
MIN_NESTED_CORRELATION = 0.8
# Fewer rows than this may rise, or repeat, by chance.
MIN_ROWS = 10


def rows_by_chain(
    count: int, chain: Floats | None, draw: Floats | None
) -> tuple[list[Ints], list[str]]:
    """From a table's columns of chain and draw numbers, if it has them. Also gives notices."""
    notices = []
    if chain is not None:
        order = np.argsort(chain, kind="stable")
        chains = np.split(order, np.flatnonzero(np.diff(chain[order])) + 1)
    elif draw is not None and len(starts := restarts(draw)):
        chains = np.split(np.arange(count), starts)
        notices.append(f"The draw numbers start again, so it is read as {len(chains)} chains.")
    else:
        chains = [np.arange(count)]
    if draw is None or all(np.all(np.diff(draw[rows]) > 0) for rows in chains):
        return chains, notices

    chains = [rows[np.argsort(draw[rows], kind="stable")] for rows in chains]
    for rows in chains:
        if len(repeated := rows[1:][np.diff(draw[rows]) == 0]):
            raise UnreadableError(
                f"draw {draw[repeated[0]]:.0f} comes twice in one chain: "
                "remove repeated rows, or tell the chains apart in a column named chain"
            )
    return chains, [*notices, "The rows are put in the order of their draw numbers."]


def restarts(draw: Floats) -> Ints:
    """Where a rising count begins again from its first value, if it does nothing else."""
    starts = np.flatnonzero(np.diff(draw) <= 0) + 1
    lengths = np.diff(starts, prepend=0)
    is_regular = np.all(draw[starts] == draw[:1]) and np.all(lengths > 1)
    return starts if is_regular else starts[:0]


def rows_by_walker(rows: Ints, walkers: int) -> list[Ints]:
    """An ensemble writes every walker at each step. An unfinished last step is left out."""
    return list(rows[: len(rows) - len(rows) % walkers].reshape(-1, walkers).T)


def interleaved_walkers(draws: Floats) -> int:
    """How many walkers take turns in these rows, or 1.

    A walker that rejects a move repeats its row of one step before, so the gaps between equal
    rows are all the number of walkers.
    """
    _, codes = np.unique(draws, axis=0, return_inverse=True)
    order = codes.ravel().argsort(kind="stable")
    gaps = np.diff(order)[np.diff(codes.ravel()[order]) == 0]
    walkers = int(np.bincount(gaps, minlength=1).argmax())
    # Rounding makes a few rows equal by chance, and a few values may merely alternate.
    is_regular = np.sum(gaps == walkers) >= max(MIN_ROWS, 0.8 * len(gaps))
    return walkers if is_regular and codes.max() >= 2 * walkers else 1


def is_by_likelihood(log_density: Floats | None) -> bool | None:
    """Whether rows are in the order in which nested sampling finds them. None if nothing tells."""
    if log_density is None:
        return None
    values = log_density[:: len(log_density) // SAMPLE_ROWS + 1]
    if len(values) < MIN_ROWS or not values.min() < values.max():
        return None
    _, ranks = np.unique(values, return_inverse=True)
    return bool(abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) > MIN_NESTED_CORRELATION)
