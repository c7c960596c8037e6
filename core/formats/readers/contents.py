"""What a reader finds in one file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats, Ints
from core.diagnostics.angles import Periods

# A statistic of each draw, like those in samples.py. It ends up as a factor of the weight.
LOG_WEIGHT = "log_weight"

WALKERS = "Each walker is read as a chain. Walkers are not independent, so R-hat flatters them."


class UnreadableError(ValueError):
    """Why a file cannot be read. Whoever catches it adds the file's name."""


class SideFileError(UnreadableError):
    """A sampler's file that holds no posterior draws. Among files that do, it is passed over."""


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
    is_nested: bool | None = None  # of weighted rows: no Markov chain. None if it is not known
    is_equal_weight: bool = False  # drawn from weighted samples by the sampler itself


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
