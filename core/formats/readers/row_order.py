"""Which rows of a table make each chain, and in what order."""

import numpy as np

from core.arrays import Floats, Ints
from core.formats.readers.contents import UnreadableError


def rows_by_chain(
    count: int, chain: Floats | None, draw: Floats | None
) -> tuple[list[Ints], list[str]]:
    """From a table's columns of chain and draw numbers, if it has them. Also gives notices."""
    notices = []
    if chain is not None:
        order = np.argsort(chain, kind="stable")
        chains = np.split(order, np.flatnonzero(np.diff(chain[order])) + 1)
    elif draw is not None and len(starts := _restarts(draw)):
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


def _restarts(draw: Floats) -> Ints:
    """Where a rising count begins again from its first value, if it does nothing else."""
    starts = np.flatnonzero(np.diff(draw) <= 0) + 1
    lengths = np.diff(starts, prepend=0)
    is_regular = np.all(draw[starts] == draw[:1]) and np.all(lengths > 1)
    return starts if is_regular else starts[:0]
