"""Independent ways to draw from a model: quadrature, conjugacy and a long ensemble run."""

from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.models.model import Density, Source

SHAPE = (2000, 100)  # of a set of independent draws, as (step, chain)
Axis = tuple[float, float, int]  # low, high, cells


def _cells(axes: Sequence[Axis]) -> tuple[np.ndarray, np.ndarray]:
    widths = np.array([(high - low) / count for low, high, count in axes])
    indices = np.indices([count for *_, count in axes]).reshape(len(axes), -1).T
    return np.array([low for low, *_ in axes]) + (indices + 0.5) * widths, widths


def _pick(levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    masses = np.exp(levels - levels.max())
    return rng.choice(len(masses), SHAPE, p=masses / masses.sum())


def grid(*axes: Axis) -> Source:
    """The midpoint rule, on a box that holds all the mass."""

    def draw(log_density: Density, rng: np.random.Generator) -> np.ndarray:
        centres, widths = _cells(axes)
        pieces = np.array_split(centres, len(centres) // 2000)
        picks = _pick(np.concatenate([log_density(piece) for piece in pieces]), rng)
        return centres[picks] + widths * rng.uniform(-0.5, 0.5, (*SHAPE, len(axes)))

    return draw


def conditionally_normal(
    axes: Sequence[Axis], canonical: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
) -> Source:
    """Quadrature over the logs of the leading scales, given which the rest is exactly normal.

    `canonical(scales)` gives that normal's precision P and P·mean.
    """

    def draw(log_density: Density, rng: np.random.Generator) -> np.ndarray:
        scales = np.exp(_cells(axes)[0])
        precisions, pulls = map(np.array, zip(*map(canonical, scales), strict=True))
        means = np.linalg.solve(precisions, pulls[..., None])[..., 0]
        peaks = log_density(np.hstack([scales, means]))
        picks = _pick(peaks - np.linalg.slogdet(precisions)[1] / 2 + np.log(scales).sum(1), rng)
        rest = rng.normal(size=(*SHAPE, means.shape[1]))
        for cell in np.unique(picks):
            root = np.linalg.inv(np.linalg.cholesky(precisions[cell]))
            rest[picks == cell] = means[cell] + rest[picks == cell] @ root
        return np.concatenate([scales[picks], rest], axis=-1)

    return draw


def ensemble(
    near: Sequence[float] | np.ndarray, steps: int = 8000, logged: Sequence[int] = ()
) -> Source:
    """emcee's differential evolution with 200 walkers, the first quarter left out.

    The walkers move in the logs of the `logged` coordinates, which straightens a hyperbola.
    """
    logged = list(logged)

    def values(points: np.ndarray) -> np.ndarray:
        points = points.copy()
        points[..., logged] = np.exp(points[..., logged])
        return points

    def draw(log_density: Density, rng: np.random.Generator) -> np.ndarray:
        import emcee

        def level(points: np.ndarray) -> np.ndarray:
            return log_density(values(points)) + points[:, logged].sum(axis=1)

        walkers = np.asarray(near) + 1e-3 * rng.normal(size=(200, len(near)))
        walkers[:, logged] = np.log(walkers[:, logged])
        # Short jumps reach the ends of a bent ridge, where the usual length is nearly always lost.
        moves = [(emcee.moves.DEMove(), 0.7), (emcee.moves.DEMove(gamma0=0.1), 0.3)]
        sampler = emcee.EnsembleSampler(*walkers.shape, level, moves=moves, vectorize=True)
        generator = np.random.RandomState(rng.integers(2**32))
        start = emcee.State(walkers, random_state=generator.get_state())
        sampler.run_mcmc(start, 800, thin_by=steps // 800)
        return values(sampler.get_chain(discard=200))

    return draw
