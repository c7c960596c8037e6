"""What a reader finds in one file."""

from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats, Ints


class UnreadableError(ValueError):
    """Why a file cannot be read. Whoever catches it adds the file's name."""


@dataclass(frozen=True)
class Chain:
    """Where a chain's draws lie in a table. Nothing is copied until all files are read."""

    table: Floats  # (row, column)
    rows: Ints


@dataclass(frozen=True)
class Contents:
    kind: str
    columns: list[tuple[str, int]]  # each parameter's name, and its column in the tables
    chains: list[Chain]
    notices: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)


def array_contents(
    kind: str,
    draws: Floats,
    names: list[str] | None = None,
    notices: list[str] | None = None,
    labels: dict[str, str] | None = None,
) -> Contents:
    """For a file that holds a (chain, draw, parameter) array and nothing to leave out."""
    names = numbered_names(draws.shape[2]) if names is None else names
    if len(names) != draws.shape[2]:
        raise UnreadableError(f"it has {len(names)} names for {draws.shape[2]} parameters")
    rows = np.arange(draws.shape[1])
    columns = [(name, column) for column, name in enumerate(names)]
    chains = [Chain(chain, rows) for chain in draws]
    return Contents(kind, columns, chains, notices or [], labels or {})


def numbered_names(count: int) -> list[str]:
    return [f"x{index + 1}" for index in range(count)]


def divergence_notices(flags: Floats) -> list[str]:
    """R-hat and ESS can look well while a Hamiltonian sampler fails to enter a region."""
    count = np.count_nonzero(flags)
    return [f"{count:,} of {flags.size:,} transitions diverged, a sign of bias."] if count else []
