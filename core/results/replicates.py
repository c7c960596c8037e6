"""The means of many independent chains, beside the spread that the central limit theorem gives."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from core.arrays import Floats
from core.errors import InputError
from core.results.record import Plain, TargetRecord
from core.results.snapshot import Curve
from core.results.viewing import index_of

# The predicted normal is drawn out to this many standard deviations.
REACH = 4.0
CURVE_POINTS = 200


@dataclass(frozen=True, eq=False, repr=False)
class ReplicatesRecord:
    """Arrays have an entry for each parameter. What cannot be known yet is NaN."""

    target: TargetRecord
    method: str
    settings: Plain
    draws: int  # N, in each chain
    warmup_steps: int  # of each chain; none if it began at an exact draw
    seed: int
    evaluations: int
    fraction: float  # of the chains that are done

    names: list[str]
    means: Floats  # (chain, parameter)
    mean: Floats  # this and the next two are pooled over all chains
    variance: Floats
    iact: Floats
    observed_variance: Floats  # of the chains' means
    exact_mean: Floats
    doubts: list[str]

    @property
    def title(self) -> str:
        return f"{self.target.title}, d={len(self.target.free)}, {self.method}"

    @property
    def count(self) -> int:
        return len(self.means)

    @property
    def independent_variance(self) -> Floats:
        """Var/N, which the means of independent draws would have."""
        return self.variance / self.draws

    @property
    def predicted_variance(self) -> Floats:
        """τ·Var/N."""
        return self.iact * self.independent_variance

    @property
    def ratio(self) -> Floats:
        """Observed over predicted."""
        return self.observed_variance / self.predicted_variance

    @property
    def ratio_error(self) -> float:
        """How far chance moves the ratio from 1, if the means are normal."""
        return float(np.sqrt(2 / (self.count - 1))) if self.count > 1 else np.nan

    def histogram(self, parameter: int | str = 0) -> Curve:
        """Of the means: bin edges, and a density for each bin."""
        means = self.means[:, index_of(parameter, self.names)]
        if not np.isfinite(means).any():
            raise InputError("no chain has finished with a finite mean, so there is no histogram")
        bins = int(np.clip(np.sqrt(self.count), 5, 60))
        heights, edges = np.histogram(means[np.isfinite(means)], bins, density=True)
        return Curve(edges, heights)

    def predicted_density(self, parameter: int | str = 0, independent: bool = False) -> Curve:
        """The normal that the means should follow, or would if draws were `independent`."""
        index = index_of(parameter, self.names)
        sd = np.sqrt((self.independent_variance if independent else self.predicted_variance)[index])
        centre = np.where(np.isfinite(self.exact_mean), self.exact_mean, self.mean)[index]
        z = np.linspace(-REACH, REACH, CURVE_POINTS)
        return Curve(centre + sd * z, np.exp(-0.5 * z * z) / (np.sqrt(2 * np.pi) * (sd or np.nan)))

    def columns(self) -> dict[str, Any]:
        return {
            "name": self.names,
            "mean": self.mean,
            "exact_mean": self.exact_mean,
            "variance": self.variance,
            "iact": self.iact,
            "observed_variance": self.observed_variance,
            "predicted_variance": self.predicted_variance,
            "ratio": self.ratio,
        }
