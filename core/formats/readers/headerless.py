"""Tables with no header whose sampler is recognised from their numbers or their file name."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.arrays import Floats
from core.formats.readers.contents import (
    MIN_ROWS,
    Chain,
    Contents,
    SideFileError,
    UnreadableError,
    is_by_likelihood,
    numbered_names,
)
from core.formats.readers.getdist import parameter_labels, weighted_text
from core.formats.readers.text import Table, beside, numbered_lines, uncompressed
from core.formats.samples import LP

# Log posterior, log likelihood, acceptance rate so far, and swap rate so far.
PTMCMC_COLUMNS = 4
PTMCMC_NAME = re.compile(r"chain_(hot|\d[\d.e+]*)")
# A running rate moves by less than this fraction of its range from one late row to the next.
MAX_RATE_STEP = 0.02


def recognise(path: Path, table: Table) -> Contents | None:
    return _equal_weights(path, table) or _ptmcmc(path, table) or _nested(table)


def _equal_weights(path: Path, table: Table) -> Contents | None:
    """MultiNest's post_equal_weights.dat: the parameters, and then log L."""
    if not uncompressed(path).stem.endswith("post_equal_weights"):
        return None
    values = table.values
    found = _leading_columns("MultiNest", table, list(parameter_labels(path)), 1)
    return replace(found, is_equal_weight=True, is_nested=is_by_likelihood(values[:, -1]))


def _nested(table: Table) -> Contents | None:
    """MultiNest's weights sum to 1, and PolyChord's largest is 1. Both begin near 0."""
    values = table.values
    if values.shape[1] < 3 or len(values) < MIN_ROWS:
        return None
    weights = values[:, 0]
    if not 0 <= weights.min() < 1e-3 * weights.max() <= 1e-3 or np.all(weights % 1 == 0):
        return None
    if not (abs(weights.sum() - 1) < 0.01 or weights.max() == 1 or is_by_likelihood(values[:, 1])):
        return None
    table.notices.append("The first two columns are read as a weight and a log likelihood.")
    return weighted_text("nested sampling", table, numbered_names(values.shape[1] - 2))


def _ptmcmc(path: Path, table: Table) -> Contents | None:
    values, named = table.values, PTMCMC_NAME.fullmatch(uncompressed(path).stem)
    dim = values.shape[1] - PTMCMC_COLUMNS
    if dim < 1 or not len(values) or not np.all((values[:, -2:] >= 0) & (values[:, -2:] <= 1)):
        return None
    file = beside(path, "pars.txt")
    names = [line.strip() for _, line in numbered_lines(file)] if file else []
    # With one temperature, the swap rate is always 1.
    is_likely = named or np.all(values[:, -1] == 1)
    if len(names) != dim and not (is_likely and _are_running_rates(values[:, -2:])):
        return None
    if named and (named[1] == "hot" or float(named[1]) != 1):
        raise SideFileError("it is one of PTMCMCSampler's hot chains: give chain_1.txt")
    found = _leading_columns("PTMCMCSampler", table, names, PTMCMC_COLUMNS)
    return replace(found, chains=[replace(found.chains[0], stats={LP: values[:, dim]})])


def _are_running_rates(rates: Floats) -> bool:
    if len(rates) < MIN_ROWS:
        return False
    steps = np.abs(np.diff(rates[len(rates) // 2 :], axis=0)).mean(axis=0)
    return bool(np.all(steps <= MAX_RATE_STEP * np.ptp(rates, axis=0)))


def _leading_columns(kind: str, table: Table, names: list[str], trailing: int) -> Contents:
    count, width = table.values.shape
    names = names or numbered_names(width - trailing)
    if len(names) != width - trailing:
        raise UnreadableError(
            f"it has {width - trailing} parameters, and the file beside it names {len(names)}"
        )
    last = "last column is" if trailing == 1 else f"last {trailing} columns are"
    table.notices.append(f"The {last} read as {kind}'s own, and left out.")
    columns = [(name, at) for at, name in enumerate(names)]
    return Contents(kind, columns, [Chain(table.values, np.arange(count))], table.notices)
