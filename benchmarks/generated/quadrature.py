"""The midpoint rule on a grid that refines itself, and linear parameters in closed form."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from benchmarks.generated.problem import DRAWS

Box = Sequence[tuple[float, float]]
DEPTH = 18  # a cell this far under the highest log density is dropped
CELLS = 12_000  # refinement ends with at least this many left, so that quantiles are smooth
CHUNK = 1_000  # points at a time, so that their residuals stay in the cache


class Grid(NamedTuple):
    points: np.ndarray
    masses: np.ndarray  # which sum to 1
    log_integral: float

    def picks(self, rng: np.random.Generator) -> np.ndarray:
        return rng.choice(len(self.points), DRAWS, p=self.masses)

    def draws(self, rng: np.random.Generator) -> np.ndarray:
        return self.points[self.picks(rng)]


def integrate(log_f: Callable[[np.ndarray], np.ndarray], box: Box, shape: Sequence[int]) -> Grid:
    """Halve the cells that hold mass. The first grid, of this shape, must touch every peak."""
    (low, high), shape = np.array(box, dtype=float).T, np.array(shape)
    corners = np.indices([2] * len(shape)).reshape(len(shape), -1).T
    cells = np.indices(shape).reshape(len(shape), -1).T
    while True:
        step = (high - low) / shape

        def level(cells: np.ndarray, step: np.ndarray = step) -> np.ndarray:
            return np.concatenate([log_f(part) for part in _chunks(low + (cells + 0.5) * step)])

        cells, levels = _flooded(level, cells, shape)
        if len(cells) >= CELLS:
            log_integral = logsumexp(levels) + np.log(step).sum()
            return Grid(low + (cells + 0.5) * step, softmax(levels), log_integral)
        cells, shape = (2 * cells[:, None] + corners).reshape(-1, len(shape)), 2 * shape


def _flooded(
    level: Callable[[np.ndarray], np.ndarray], cells: np.ndarray, shape: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The high cells and their levels, spreading along any ridge that a coarser grid lost."""
    steps = np.concatenate([np.eye(len(shape), dtype=int), -np.eye(len(shape), dtype=int)])
    levels = level(cells)
    seen = set(np.ravel_multi_index(cells.T, shape).tolist())
    front = cells[levels > levels.max() - DEPTH]
    while True:
        around = np.ravel_multi_index((front[:, None] + steps).T, shape, mode="clip")
        fresh = sorted(set(around.ravel().tolist()) - seen)
        if not fresh:
            is_high = levels > levels.max() - DEPTH
            return cells[is_high], levels[is_high]
        seen.update(fresh)
        front = np.column_stack(np.unravel_index(fresh, shape))
        found = level(front)
        cells, levels = np.concatenate([cells, front]), np.concatenate([levels, found])
        front = front[found > levels.max() - DEPTH]


def _chunks(points: np.ndarray) -> list[np.ndarray]:
    return np.split(points, range(CHUNK, len(points), CHUNK))


class Separable(NamedTuple):
    """y ~ N(Σ cⱼ basisⱼ(θ), 1) with c ~ N(0, prior_sd²) and θ flat. A point is (θ, c)."""

    basis: Callable[..., list[np.ndarray]]
    nonlinear: int  # the length of θ
    y: np.ndarray
    prior_sd: float

    def log_density(self, x: np.ndarray) -> float:
        c = x[self.nonlinear :]
        residuals = self.y - c @ np.array(self.basis(*x[: self.nonlinear].tolist()))
        return -0.5 * (residuals @ residuals + c @ c / self.prior_sd**2)

    def log_marginal(self, thetas: np.ndarray) -> np.ndarray:
        roots, pulls = self._conditional(thetas)
        log_volumes = -np.log(np.diagonal(roots, axis1=1, axis2=2) / np.sqrt(2 * np.pi)).sum(1)
        return log_volumes + 0.5 * ((pulls**2).sum(axis=(1, 2)) - self.y @ self.y)

    def solve(
        self, rng: np.random.Generator, box: Box, shape: Sequence[int], in_logs: bool = False
    ) -> tuple[np.ndarray, Grid]:
        """Draws of (θ, c), and the grid of θ, whose cells may be even in log θ."""
        if in_logs:
            grid = integrate(lambda u: self.log_marginal(np.exp(u)) + u.sum(1), np.log(box), shape)
            grid = grid._replace(points=np.exp(grid.points))
        else:
            grid = integrate(self.log_marginal, box, shape)
        used, picks = np.unique(grid.picks(rng), return_inverse=True)
        parts = map(self._conditional, _chunks(grid.points[used]))
        roots, pulls = map(np.concatenate, zip(*parts, strict=True))
        whitened = pulls[picks] + rng.standard_normal(pulls[picks].shape)
        linear = np.linalg.inv(roots).mT[picks] @ whitened
        return np.column_stack([grid.points[used][picks], linear[..., 0]]), grid

    def _conditional(self, thetas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """L and L⁻¹By, where LLᵀ is the precision of c given θ."""
        design = np.stack(np.broadcast_arrays(*self.basis(*thetas.T[..., None])), axis=1)
        roots = np.linalg.cholesky(design @ design.mT + np.eye(design.shape[1]) / self.prior_sd**2)
        return roots, np.linalg.solve(roots, (design @ self.y)[..., None])
