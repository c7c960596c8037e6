"""What a reader finds in one file, and how a table's rows divide into chains."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from core.arrays import Floats, Ints
from core.diagnostics.draws import Periods
from core.results.record import APPROXIMATE, FAILED_AUDIT

# A statistic of each draw, like those in samples.py. It ends up as a factor of the weight.
LOG_WEIGHT = "log_weight"

WALKERS = "Each walker is read as a chain. Walkers are not independent, so R-hat flatters them."


class UnreadableError(ValueError):
    """Why a file cannot be read. The caller adds the file's name."""


class SideFileError(UnreadableError):
    """A sampler's file that holds no posterior draws. Among files that do, it is skipped."""


class NoDrawsError(UnreadableError):
    """A sampler's file that has no draws so far."""


@dataclass(frozen=True)
class Chain:
    """Where a chain's draws lie in a table. Nothing is copied until all files are read."""

    table: Floats  # (row, column)
    rows: Ints
    stats: Mapping[str, Floats] = field(default_factory=dict)  # a value for each row of the table


@dataclass(frozen=True)
class Contents:
    kind: str
    columns: list[tuple[str, int]]  # each parameter's name, and its column in the tables
    chains: list[Chain]
    notices: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    periods: Periods = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)  # reasons for distrust
    temperature: float = 1  # the chains sampled exp(lp), which is the posterior to the power 1/T
    is_nested: bool | None = None  # from nested sampling, so not a Markov chain; None if unknown
    is_equal_weight: bool = False  # drawn from weighted samples by the sampler itself


def with_caveats(found: Contents, text: str) -> Contents:
    """`text` is what the file says of itself, in which our export may have marked its draws."""
    notices, warnings = ([each] * (each in text) for each in (APPROXIMATE, FAILED_AUDIT))
    return replace(found, notices=found.notices + notices, warnings=found.warnings + warnings)


def array_contents(
    kind: str,
    draws: Floats,
    names: list[str] | None = None,
    notices: list[str] | None = None,
    stats: Mapping[str, Floats] | None = None,
) -> Contents:
    """For a file that holds a (chain, draw, parameter) array, with `stats` as (chain, draw)."""
    names = numbered_names(draws.shape[2]) if names is None else names
    if len(names) != draws.shape[2]:
        raise UnreadableError(f"it has {len(names)} names for {draws.shape[2]} parameters")
    stats = stats or {}
    for name, values in stats.items():
        if values.shape != draws.shape[:2]:
            raise UnreadableError(f"its {name} has the shape {values.shape}, unlike its draws")
    rows = np.arange(draws.shape[1])
    columns = [(name, column) for column, name in enumerate(names)]
    chains = [
        Chain(chain, rows, {name: values[index] for name, values in stats.items()})
        for index, chain in enumerate(draws)
    ]
    return Contents(kind, columns, chains, notices or [])


def numbered_names(count: int) -> list[str]:
    return [f"x{index + 1}" for index in range(count)]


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
    """Whether rows are in the order in which nested sampling finds them. None if unknown."""
    if log_density is None:
        return None
    values = log_density[:: len(log_density) // SAMPLE_ROWS + 1]
    if len(values) < MIN_ROWS or not values.min() < values.max():
        return None
    _, ranks = np.unique(values, return_inverse=True)
    return bool(abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) > MIN_NESTED_CORRELATION)
