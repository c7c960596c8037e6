"""What every built-in target knows about itself."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Floats
from core.errors import InputError, whole_number
from core.targets.builtin.marginals import Marginal

# A dense covariance of this size takes 8 MB, and a step with it about a millisecond.
MAX_DIM = 1000
# Moves with gradients need no such matrix. Here the draws of a run take about 300 MB.
MAX_DIM_WITH_GRADIENT = 5000


@dataclass(frozen=True)
class Family(ABC):
    """A normalised density with exact marginals and exact draws.

    Fields after `dim` are the family's options. Their metadata holds `help` and `type`.
    """

    dim: int

    name: ClassVar[str]
    about: ClassVar[str]
    support: ClassVar[tuple[float, float]] = (-math.inf, math.inf)  # of every coordinate
    min_dim: ClassVar[int] = 1
    dim_step: ClassVar[int] = 1
    several_modes: ClassVar[bool] = False
    # Completes "The likely cause is that ..." when draws miss the exact marginals.
    failure_mode: ClassVar[str] = "the chains have not covered the whole target"

    def __post_init__(self) -> None:
        dim = whole_number(
            f"the dimension of {self.name}", self.dim, self.min_dim, MAX_DIM_WITH_GRADIENT
        )
        if dim % self.dim_step:
            raise InputError(
                f"the dimension of {self.name} must be a multiple of {self.dim_step}, not {dim}"
            )
        object.__setattr__(self, "dim", dim)

    @abstractmethod
    def constants(self) -> Floats:
        """What `log_density` needs besides x. The first is the log of the normalising factor."""

    @staticmethod
    @abstractmethod
    def log_density(x: Floats, constants: Floats) -> float:
        """Plain loops and `math` only, with no allocation, so that it compiles as a C function."""

    @staticmethod
    @abstractmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        """Write ∇ log π, where π is positive. It compiles as `log_density` does."""

    def gradient_at(self, x: Floats, constants: Floats) -> Floats:
        self.gradient(x, constants, out := np.empty(len(x)))
        return out

    @abstractmethod
    def marginal(self, index: int) -> Marginal:
        """The exact distribution of one coordinate."""

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Independent exact draws, as (count, dim)."""

    def covariance(self) -> Floats:
        """Not finite where the variances do not exist. Correlated families override this."""
        return np.diag([self.sd(index) ** 2 for index in range(self.dim)])

    def mean(self, index: int) -> float:
        return self.marginal(index).mean()

    def sd(self, index: int) -> float:
        return self.marginal(index).sd()

    def pdf(self, index: int, x: ArrayLike) -> Floats:
        return self.marginal(index).pdf(np.asarray(x, dtype=float))

    def cdf(self, index: int, x: ArrayLike) -> Floats:
        return self.marginal(index).cdf(np.asarray(x, dtype=float))

    def quantile(self, index: int, p: ArrayLike) -> Floats:
        return self.marginal(index).quantile(np.asarray(p, dtype=float))
