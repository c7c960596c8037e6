"""Which reader a file goes to."""

from collections.abc import Callable
from pathlib import Path

from core.formats.readers import (
    arviz,
    cmdstan,
    cobaya,
    coda,
    emcee,
    getdist,
    numpy_arrays,
    own_csv,
    plain_table,
    tracer,
)
from core.formats.readers.contents import Contents, UnreadableError

# Tried in turn. Each gives None for a file of another format.
READERS: list[Callable[[Path], Contents | None]] = [
    emcee.read,
    arviz.read,
    numpy_arrays.read,
    coda.read,
    cmdstan.read,
    cobaya.read,
    getdist.read,
    tracer.read,
    own_csv.read,
]

# What samplers leave beside their chains, and a wildcard picks up.
COMPANIONS = (".paramnames", ".ranges", ".covmat", ".yaml", ".progress", ".checkpoint")


def is_companion(path: Path) -> bool:
    return path.suffix.lower() in COMPANIONS or coda.is_index(path)


def read_file(path: Path) -> Contents:
    if path.suffix.lower() == ".mcmc":
        raise UnreadableError("it is a session: open it as one, or export its draws first")
    for read in READERS:
        if (contents := read(path)) is not None:
            return contents
    return plain_table.read(path)
