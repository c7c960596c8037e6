"""Elliptical targets: normal ones that are round, correlated or badly scaled, and Student's t."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from core.arrays import Floats
from core.errors import number_between
from core.targets.builtin.family import Family
from core.targets.builtin.marginals import LOG_ROOT_TWO_PI, Marginal, NormalMarginal


@dataclass(frozen=True)
class Normal(Family):
    name = "normal"
    about = "Independent standard normals, where the 0.234 and 2.38²/d rules come from"

    def constants(self) -> Floats:
        return np.array([-self.dim * LOG_ROOT_TWO_PI])

    @staticmethod
    def log_density(x: Floats, constants: Floats) -> float:
        squares = 0.0
        for i in range(len(x)):
            squares += x[i] * x[i]
        return constants[0] - 0.5 * squares

    @staticmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        for i in range(len(x)):
            out[i] = -x[i]

    def marginal(self, index: int) -> Marginal:
        return NormalMarginal()

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.standard_normal((count, self.dim))


@dataclass(frozen=True)
class Correlated(Family):
    """Σ = (1 − ρ)I + ρ11ᵀ: variance 1 + (d − 1)ρ along the diagonal, and 1 − ρ across it."""

    rho: float = field(
        default=0.5, metadata={"help": "Correlation of every pair of coordinates", "type": float}
    )

    name = "correlated"
    about = "A normal with unit variances and one correlation between all pairs"
    min_dim = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        rho = number_between(f"rho in {self.dim} dimensions", self.rho, -1 / (self.dim - 1), 1)
        object.__setattr__(self, "rho", rho)

    def _variances(self) -> tuple[float, float]:
        return 1 + (self.dim - 1) * self.rho, 1 - self.rho

    def constants(self) -> Floats:
        along, across = self._variances()
        log_determinant = math.log(along) + (self.dim - 1) * math.log(across)
        log_factor = -self.dim * LOG_ROOT_TWO_PI - 0.5 * log_determinant
        return np.array([log_factor, self.dim / along, 1 / across])

    @staticmethod
    def log_density(x: Floats, constants: Floats) -> float:
        total = 0.0
        for i in range(len(x)):
            total += x[i]
        centre = total / len(x)
        # A second pass, since Σx² − d·centre² cancels badly when rho is near 1.
        squares = 0.0
        for i in range(len(x)):
            squares += (x[i] - centre) * (x[i] - centre)
        return constants[0] - 0.5 * (constants[1] * centre * centre + constants[2] * squares)

    @staticmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        centre = 0.0
        for i in range(len(x)):
            centre += x[i] / len(x)
        for i in range(len(x)):
            out[i] = -constants[1] * centre / len(x) - constants[2] * (x[i] - centre)

    def marginal(self, index: int) -> Marginal:
        return NormalMarginal()

    def covariance(self) -> Floats:
        return self.rho + (1 - self.rho) * np.eye(self.dim)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        along, across = self._variances()
        noise = rng.standard_normal((count, self.dim))
        centre = noise.mean(axis=1, keepdims=True)
        return math.sqrt(along) * centre + math.sqrt(across) * (noise - centre)


@dataclass(frozen=True)
class IllConditioned(Family):
    """Its axes are the DCT-IV basis, which mixes all coordinates and needs no random numbers."""

    name = "ill-conditioned"
    about = "A rotated normal with standard deviations from 0.1 to 10"
    min_dim = 2
    failure_mode = "the chains have not travelled the length of the target's widest axes"

    @cached_property
    def _widths(self) -> Floats:
        return np.geomspace(0.1, 10, self.dim)

    @cached_property
    def _axes(self) -> Floats:
        """One axis a row, each as long as the standard deviation along it."""
        midpoints = np.arange(self.dim) + 0.5
        basis = math.sqrt(2 / self.dim) * np.cos(np.outer(midpoints, midpoints) * np.pi / self.dim)
        return self._widths[:, None] * basis

    def constants(self) -> Floats:
        log_factor = -self.dim * LOG_ROOT_TWO_PI - np.log(self._widths).sum()
        whitening = self._axes / self._widths[:, None] ** 2
        return np.append(log_factor, whitening)

    @staticmethod
    def log_density(x: Floats, constants: Floats) -> float:
        dim = len(x)
        squares = 0.0
        for axis in range(dim):
            whitening = constants[1 + axis * dim :]
            along = 0.0
            for i in range(dim):
                along += whitening[i] * x[i]
            squares += along * along
        return constants[0] - 0.5 * squares

    @staticmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        dim = len(x)
        for i in range(dim):
            out[i] = 0.0
        for axis in range(dim):
            whitening, along = constants[1 + axis * dim :], 0.0
            for i in range(dim):
                along += whitening[i] * x[i]
            for i in range(dim):
                out[i] -= along * whitening[i]

    def marginal(self, index: int) -> Marginal:
        return NormalMarginal(0.0, float(np.linalg.norm(self._axes[:, index])))

    def covariance(self) -> Floats:
        return self._axes.T @ self._axes

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.standard_normal((count, self.dim)) @ self._axes


# Below this range exact draws overflow. Above it the log gammas cancel, and the t is a normal.
DF_RANGE = (0.1, 1e7)


def _log_factor(df: float, dim: int) -> float:
    return math.lgamma((df + dim) / 2) - math.lgamma(df / 2) - dim / 2 * math.log(df * math.pi)


@dataclass(frozen=True)
class StudentMarginal(Marginal):
    df: float

    def mean(self) -> float:
        return 0.0 if self.df > 1 else math.nan

    def sd(self) -> float:
        if self.df > 2:
            return math.sqrt(self.df / (self.df - 2))
        return math.inf if self.df > 1 else math.nan

    def pdf(self, x: Floats) -> Floats:
        return np.exp(_log_factor(self.df, 1) - (self.df + 1) / 2 * np.log1p(x * x / self.df))

    def cdf(self, x: Floats) -> Floats:
        from scipy.special import stdtr

        return stdtr(self.df, x)

    def quantile(self, p: Floats) -> Floats:
        from scipy.special import stdtrit

        # SciPy's answer at the two ends varies with its version.
        return np.select([p == 0, p == 1], [-np.inf, np.inf], stdtrit(self.df, p))[()]


@dataclass(frozen=True)
class StudentT(Family):
    """π(x) ∝ (1 + |x|²/ν)^(−(ν + d)/2)."""

    df: float = field(
        default=5.0, metadata={"help": "Degrees of freedom; 1 gives Cauchy tails", "type": float}
    )

    name = "student-t"
    about = "A multivariate t, with heavy tails"
    failure_mode = "the target has heavy tails, which the chains visit in rare, long excursions"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "df", number_between("df", self.df, *DF_RANGE))

    def constants(self) -> Floats:
        return np.array([_log_factor(self.df, self.dim), 1 / self.df, (self.df + self.dim) / 2])

    @staticmethod
    def log_density(x: Floats, constants: Floats) -> float:
        squares = 0.0
        for i in range(len(x)):
            squares += x[i] * x[i]
        return constants[0] - constants[2] * math.log1p(squares * constants[1])

    @staticmethod
    def gradient(x: Floats, constants: Floats, out: Floats) -> None:
        squares = 0.0
        for i in range(len(x)):
            squares += x[i] * x[i]
        for i in range(len(x)):
            out[i] = -2 * constants[2] * constants[1] * x[i] / (1 + squares * constants[1])

    def marginal(self, index: int) -> Marginal:
        return StudentMarginal(self.df)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((count, self.dim))
        return noise * np.sqrt(self.df / rng.chisquare(self.df, (count, 1)))
