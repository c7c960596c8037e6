"""A target with its exact answer, and how far a run is from that."""

from dataclasses import dataclass, field

import numpy as np

import core


@dataclass
class Known:
    target: core.Target
    log_evidence: float
    moments: dict[str, tuple[float, float]] = field(default_factory=dict)  # mean and sd
    probabilities: dict[str, dict[int, float]] = field(default_factory=dict)

    def column(self, run: core.Run, name: str) -> np.ndarray:
        return run.flat[:, run.names.index(name)]

    def moment_error(self, run: core.Run) -> float:
        """The largest error of a mean or an sd, in standard deviations."""
        errors = [
            max(abs(self.column(run, name).mean() - mean), abs(self.column(run, name).std() - sd))
            / sd
            for name, (mean, sd) in self.moments.items()
        ]
        return max(errors, default=0.0)

    def probability_error(self, run: core.Run) -> float:
        errors = [0.0]
        for name, exact in self.probabilities.items():
            values, counts = np.unique(self.column(run, name), return_counts=True)
            seen = dict(zip(values, counts / counts.sum(), strict=True))
            errors += [abs(seen.get(k, 0) - exact.get(k, 0)) for k in {*seen, *exact}]
        return max(errors)


def moments_of(values: np.ndarray, weights: np.ndarray | None = None) -> tuple[float, float]:
    mean = np.average(values, weights=weights)
    return mean, np.average((values - mean) ** 2, weights=weights) ** 0.5
