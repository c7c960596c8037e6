"""How the data scatter about the curve. `scale` is a standard deviation, or Student's scale."""

import math
from typing import Any

import numpy as np
from scipy import special

from core.arrays import Floats

NOISE, DOF = "noise", "dof"


class Normal:
    has_scale = True
    own_parameters: tuple[str, ...] = ()

    def constant(self, y: Floats) -> Any:
        """The part of each row's log likelihood that no parameter changes."""
        return -0.5 * math.log(2 * math.pi)

    def log_kernel(self, y: Floats, mean: Floats, scale: Any, dof: Any) -> Floats:
        """The rest of it."""
        z = (y - mean) / scale
        return -0.5 * z * z - np.log(scale)

    def tails(self, y: Floats, mean: Floats, scale: Any, dof: Any, share: Floats) -> Any:
        """P(Y < y) and P(Y > y), with `share` of P(Y = y) in the first."""
        return special.ndtr((y - mean) / scale), special.ndtr((mean - y) / scale)

    def spread(self, mean: Floats, scale: Any) -> Any:
        return scale

    def replicate(
        self, mean: Floats, scale: Any, dof: Any, rng: np.random.Generator, size: tuple[int, ...]
    ) -> Floats:
        """New data. Along an axis of `size` that is 1 they may share their random numbers."""
        return mean + scale * rng.standard_normal(size)


class Student(Normal):
    own_parameters = (DOF,)

    def constant(self, y: Floats) -> Any:
        return 0.0

    def log_kernel(self, y: Floats, mean: Floats, scale: Any, dof: Any) -> Floats:
        z = (y - mean) / scale
        log_norm = special.betaln(0.5, dof / 2) + 0.5 * np.log(dof) + np.log(scale)
        return -0.5 * (dof + 1) * np.log1p(z * z / dof) - log_norm

    def tails(self, y: Floats, mean: Floats, scale: Any, dof: Any, share: Floats) -> Any:
        return special.stdtr(dof, (y - mean) / scale), special.stdtr(dof, (mean - y) / scale)

    def replicate(
        self, mean: Floats, scale: Any, dof: Any, rng: np.random.Generator, size: tuple[int, ...]
    ) -> Floats:
        return mean + scale * rng.standard_t(dof, size)


class Poisson(Normal):
    """The curve is the expected count itself, with no link function."""

    has_scale = False
    # NumPy draws no counts from a larger mean.
    MAX_MEAN = 1e18

    def constant(self, y: Floats) -> Any:
        return -special.gammaln(y + 1)

    def log_kernel(self, y: Floats, mean: Floats, scale: Any, dof: Any) -> Floats:
        return np.where(mean < 0, -np.inf, special.xlogy(y, mean) - mean)

    def tails(self, y: Floats, mean: Floats, scale: Any, dof: Any, share: Floats) -> Any:
        at = np.exp(self.log_kernel(y, mean, scale, dof) + self.constant(y))
        below = np.where(y > 0, special.pdtr(y - 1, mean), 0)
        return below + share * at, special.pdtrc(y, mean) + (1 - share) * at

    def spread(self, mean: Floats, scale: Any) -> Any:
        return np.sqrt(mean)

    def replicate(
        self, mean: Floats, scale: Any, dof: Any, rng: np.random.Generator, size: tuple[int, ...]
    ) -> Floats:
        is_valid = (mean >= 0) & (mean < self.MAX_MEAN)
        return np.where(is_valid, rng.poisson(np.where(is_valid, mean, 0)), np.nan)


NOISE_FAMILIES = {"normal": Normal(), "student": Student(), "poisson": Poisson()}
