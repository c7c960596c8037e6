"""The multivariate t, whose tails are heavy."""

import math
from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats
from core.errors import number_between
from core.targets.builtin.family import Family
from core.targets.builtin.marginals import Marginal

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
    pitfall = "the target has heavy tails, which the chains visit in rare, long excursions"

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

    def marginal(self, index: int) -> Marginal:
        return StudentMarginal(self.df)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((count, self.dim))
        return noise * np.sqrt(self.df / rng.chisquare(self.df, (count, 1)))
