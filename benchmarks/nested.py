"""Nested samplers on the hard models. They get the bounds, and no hint of where the mass is."""

import io
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout

import dynesty
import nautilus
import numpy as np

from benchmarks.cases import Case
from benchmarks.race import ESS
from benchmarks.table import figure
from benchmarks.trial import Trial

LIVE_POINTS = 500
MAX_EVALUATIONS, MAX_SECONDS = 400_000, 40
# For unbounded parameters: three or four prior sds, or less where the prior is vague.
HALF_WIDTHS = {
    "labels_four": 60,
    "period_narrow": 30,
    "seeds": 5,
    "two_decays": 40,
    "two_waves_swap": 4,
}
SCALES = (0.01, 10_000)  # for a parameter that is only known to be positive
NOTE = f"""The peers have {LIVE_POINTS} live points and one seed. dynesty has its defaults, and
    nautilus stops at an ESS of {ESS:,}. Each is capped at {MAX_EVALUATIONS:,} evaluations or
    {MAX_SECONDS} CPU seconds, and a capped run is not judged. Unbounded parameters get a box:
    {", ".join(f"±{half} in `{name}`" for name, half in HALF_WIDTHS.items())}. A positive one is
    sampled in its log, from {SCALES[0]} to {SCALES[1]:,}."""


class Capped(Exception):
    """Raised from the density, since a peer can spend its whole budget on one iteration."""


class Cube:
    """A case's density on the unit cube, which counts its calls."""

    def __init__(self, case: Case) -> None:
        lower, upper = case.target.parameters.lower, case.target.parameters.upper
        half = HALF_WIDTHS.get(case.name, np.inf)
        self.is_logged = (lower == 0) & np.isinf(upper)
        self.low = np.where(self.is_logged, np.log(SCALES[0]), np.nan_to_num(lower, neginf=-half))
        self.high = np.where(self.is_logged, np.log(SCALES[1]), np.nan_to_num(upper, posinf=half))
        self.function, self.dim = case.target.bound_function(), case.target.dim
        self.evaluations, self.deadline = 0, time.process_time() + MAX_SECONDS

    def point(self, unit: np.ndarray) -> np.ndarray:
        x = self.low + unit * (self.high - self.low)
        return np.exp(x, out=x, where=self.is_logged)

    def log_density(self, unit: np.ndarray) -> float:
        if self.evaluations >= MAX_EVALUATIONS or time.process_time() > self.deadline:
            raise Capped
        self.evaluations += 1
        x = self.point(unit)
        return float(self.function(x) + np.log(x[self.is_logged]).sum())


def run_dynesty(cube: Cube, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    sampler = dynesty.NestedSampler(cube.log_density, np.array, cube.dim, LIVE_POINTS, rstate=rng)
    sampler.run_nested(print_progress=False)
    return sampler.results.samples, sampler.results.importance_weights()


def run_nautilus(cube: Cube, seed: int) -> tuple[np.ndarray, np.ndarray]:
    sampler = nautilus.Sampler(np.array, cube.log_density, cube.dim, LIVE_POINTS, seed=seed)
    sampler.run(n_eff=ESS)
    points, log_weights, _ = sampler.posterior()
    return points, np.exp(log_weights)


# Each returns points of the cube, and their weights.
PEERS: dict[str, Callable[[Cube, int], tuple[np.ndarray, np.ndarray]]] = {
    "dynesty": run_dynesty,
    "nautilus": run_nautilus,
}


def cell(peer: str, case: Case, seed: int) -> str:
    """The peer's evaluations, marked unless it ended by itself and was right."""
    cube, chatter = Cube(case), io.StringIO()
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(chatter),
            redirect_stderr(chatter),
        ):
            points, weights = PEERS[peer](cube, seed)
    except Capped:
        return Trial(0, cube.evaluations, np.inf, is_capped=True).shown(cube.evaluations)
    except (RuntimeError, ValueError) as error:
        return f"{type(error).__name__} ({figure(cube.evaluations)})"
    units = np.random.default_rng(seed).choice(points, 100 * ESS, p=weights / weights.sum())
    return Trial(0, cube.evaluations, case.error(cube.point(units))).shown(cube.evaluations)
