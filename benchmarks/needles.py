"""How often the search misses a narrow peak that holds half of the mass, beside a wide one."""

import sys
from collections.abc import Callable

import numpy as np

import core
from benchmarks import table
from core.kernels.constraints import constrain
from core.search.multistart import counted, find_modes
from core.search.result import SearchResult

DIMS, WIDTHS = (2, 4, 8), (0.5, 0.3, 0.1, 0.03)
BOUND, REACH = 15, 10


def searched(
    log_densities: Callable[[np.ndarray], np.ndarray], dim: int, seed: int, effort: bool | int
) -> SearchResult:
    """The search alone, on a density of many rows at once."""
    names = [f"x{index}" for index in range(dim)]
    target = core.Target(log_densities, names, bounds=dict.fromkeys(names, (-BOUND, BOUND)))
    search = counted(find_modes(target, None, np.random.default_rng(seed), effort))
    with np.errstate(all="ignore"):
        try:
            rows = next(search)
            while True:
                rows = search.send(log_densities(rows))
        except StopIteration as end:
            return end.value


def is_missed(dim: int, width: float, seed: int, effort: bool | int) -> bool:
    wide, narrow = np.random.default_rng([dim, seed]).uniform(-REACH, REACH, (2, dim))

    def log_densities(rows: np.ndarray) -> np.ndarray:
        needle = -0.5 * np.sum((rows - narrow) ** 2, axis=1) / width**2 - dim * np.log(width)
        return np.logaddexp(-0.5 * np.sum((rows - wide) ** 2, axis=1), needle)

    found = searched(log_densities, dim, seed, effort)
    centres = constrain(found.constraints, np.array([mode.centre for mode in found.modes]))[0]
    return bool(np.linalg.norm(centres - narrow, axis=1).min() > 2 * width)


def main(seeds: int = 20, effort: bool | int = True) -> None:
    table.header(f"Missed of {seeds}, search={effort}", *(f"width {width}" for width in WIDTHS))
    for dim in DIMS:
        misses = [sum(is_missed(dim, w, seed, effort) for seed in range(seeds)) for w in WIDTHS]
        table.row(f"d={dim}", *map(str, misses))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
