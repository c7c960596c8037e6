"""Latent Gaussian models in their centred form, shuffled, with gradients and exact answers."""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy import linalg, sparse

import core
from benchmarks import cases

EXACT_DRAWS = 20_000


class LatentGaussian:
    """Each row of shocks[k] @ x is N(0, τₖ²), with τₖ half normal. data − design @ x is N(0, 1)."""

    def __init__(self, shocks: list, design: sparse.sparray, data: np.ndarray) -> None:
        self.shocks, self.design, self.data = shocks, design, data
        self.ranks = np.array([np.linalg.matrix_rank((s.T @ s).toarray()) for s in shocks])
        self._all = sparse.vstack([*shocks, design]).tocsr()
        self._transposed = self._all.T.tocsr()
        lengths = [each.shape[0] for each in (*shocks, design)]
        self._groups = np.repeat(np.arange(len(lengths)), lengths)
        self._observed = np.append(np.zeros(sum(lengths[:-1])), data)

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        taus, x = np.split(point, [len(self.shocks)])
        misses = self._all @ x - self._observed
        pulls = misses * np.append(taus**-2, 1)[self._groups]
        squares = np.bincount(self._groups, pulls * misses)
        value = -self.ranks @ np.log(taus) - 0.5 * (squares.sum() + taus @ taus)
        return value, np.append(
            (squares[:-1] - self.ranks) / taus - taus, -self._transposed @ pulls
        )

    def _given(self, logs: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log marginal density of log τ, and x's mean and the factor of its precision."""
        weights = sparse.diags_array(np.append(np.exp(-2 * logs), 1)[self._groups])
        factor = linalg.cholesky((self._transposed @ weights @ self._all).toarray())
        mean = linalg.cho_solve((factor, False), self.design.T @ self.data)
        level = self(np.append(np.exp(logs), mean))[0] + logs.sum()
        return level - np.log(factor.diagonal()).sum(), mean, factor

    def exact_draws(self, rng: np.random.Generator) -> np.ndarray:
        """On a grid of log τ, which closes in on the mass."""
        count, size = len(self.shocks), 48 // len(self.shocks)
        low, high = np.full(count, -10.0), np.full(count, 2.0)
        for _ in range(3):
            grid = np.array([*product(*np.linspace(low, high, size).T)])
            levels = np.array([self._given(logs)[0] for logs in grid])
            held, cell = grid[levels > levels.max() - 9], (high - low) / (size - 1)
            low, high = np.maximum(held.min(axis=0) - cell, -10), held.max(axis=0) + cell
        masses, draws = np.exp(levels - levels.max()), []
        for logs, n in zip(grid, rng.multinomial(EXACT_DRAWS, masses / masses.sum()), strict=True):
            if n:
                _, mean, factor = self._given(logs)
                offsets = linalg.solve_triangular(factor, rng.standard_normal((len(mean), n))).T
                draws.append(np.column_stack([np.tile(np.exp(logs), (n, 1)), mean + offsets]))
        return np.vstack(draws)


def _differences(count: int, slope: float = 1.0) -> sparse.sparray:
    return sparse.eye_array(count - 1, count, k=1) - slope * sparse.eye_array(count - 1, count)


def hierarchy(rng: np.random.Generator, count: int, spread: float) -> LatentGaussian:
    errors = rng.uniform(0.5, 2, count)
    shocks = sparse.hstack([-np.ones((count, 1)), sparse.eye_array(count)])
    data = np.append(0, rng.normal(rng.normal(3, spread, count), errors) / errors)
    return LatentGaussian([shocks], sparse.diags_array(np.append(0.1, 1 / errors)), data)


def local_level(rng: np.random.Generator, count: int) -> LatentGaussian:
    data = np.cumsum(rng.normal(0, 0.1, count)) + rng.standard_normal(count)
    return LatentGaussian([_differences(count)], sparse.eye_array(count), data)


def smooth_trend(rng: np.random.Generator, count: int) -> LatentGaussian:
    """A random walk of the second order."""
    data = 3 * np.sin(np.linspace(0, 7, count)) + rng.standard_normal(count)
    shocks = _differences(count - 1) @ _differences(count)
    return LatentGaussian([shocks], sparse.eye_array(count), data)


def lattice(rng: np.random.Generator, side: int) -> LatentGaussian:
    """An intrinsic autoregression on a square grid."""
    along, same = _differences(side), sparse.eye_array(side)
    shocks = sparse.vstack([sparse.kron(along, same), sparse.kron(same, along)])
    wave = np.sin(np.linspace(0, 4, side))
    data = rng.normal(1.5 * np.outer(wave, wave)).ravel()
    return LatentGaussian([shocks], sparse.eye_array(side**2), data)


def crossed(rng: np.random.Generator, rows: int, columns: int) -> LatentGaussian:
    """An intercept, and an effect for each subject and each item."""
    each, count = sparse.eye_array(1 + rows + columns).tocsr(), 6 * rows
    design = each[[0] * count] + each[1 + rng.integers(rows, size=count)]
    design += each[1 + rows + rng.integers(columns, size=count)]
    truth = np.r_[1, rng.normal(0, 0.3, rows), rng.normal(0, 0.8, columns)]
    return LatentGaussian(
        [each[1 : 1 + rows], each[1 + rows :]], design, rng.normal(design @ truth)
    )


MODELS: dict[str, Callable[[np.random.Generator], LatentGaussian]] = {
    "hierarchy 1,000": lambda rng: hierarchy(rng, 1000, 1.0),
    "weak hierarchy 1,000": lambda rng: hierarchy(rng, 1000, 0.1),
    "weak hierarchy 60": lambda rng: hierarchy(rng, 60, 0.1),
    "local level 300": lambda rng: local_level(rng, 300),
    "smooth trend 100": lambda rng: smooth_trend(rng, 100),
    "lattice 225": lambda rng: lattice(rng, 15),
    "crossed 100": lambda rng: crossed(rng, 80, 20),
}


def shuffled(name: str, density: Callable, exact: np.ndarray, scales: int) -> cases.Case:
    """The first `scales` coordinates are positive, and are judged by their logs."""
    order = np.random.default_rng(1).permutation(exact.shape[1])
    back, is_scale = np.argsort(order), order < scales

    def log_density(x: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = density(x[back])
        return value, gradient[order]

    def view(draws: np.ndarray) -> np.ndarray:
        return np.where(is_scale, np.log(np.where(is_scale, draws, 1)), draws)

    bounds = [(0 if each else None, None) for each in is_scale]
    target = core.Target(log_density, bounds=bounds, gradient=True)
    return cases.from_draws(name, target, exact[:, order], view=view)


def case(name: str, seed: int = 0) -> cases.Case:
    model = MODELS[name](rng := np.random.default_rng(seed))
    return shuffled(name, model, model.exact_draws(rng), len(model.shocks))


def correlated_normal(dim: int, is_dense: bool) -> cases.Case:
    """With a random rotation and sds from 0.1 to 10, or an autoregression with a slope of 0.99."""
    rng = np.random.default_rng(0)
    if is_dense:
        root = np.geomspace(0.1, 10, dim)[:, None] * linalg.qr(rng.standard_normal((dim, dim)))[0]
        precision = root.T @ root
    else:
        shocks = sparse.vstack([sparse.eye_array(1, dim), _differences(dim, 0.99) / 0.14])
        root, precision = shocks.toarray(), (shocks.T @ shocks).tocsr()

    def density(x: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = -(precision @ x)
        return 0.5 * x @ gradient, gradient

    exact = linalg.solve(root, rng.standard_normal((dim, EXACT_DRAWS))).T
    return shuffled(
        f"{'dense normal' if is_dense else 'autoregression'} {dim:,}", density, exact, 0
    )
