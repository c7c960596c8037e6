"""The next batch of points, as it is put together from all that has been evaluated."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from core.arrays import Floats, Ints
from core.surrogate.evaluations import Evaluations
from core.targets.target import Target


@dataclass
class Batch:
    target: Target
    start: Floats | None  # the user's, as rows
    points: Floats  # so far
    log_densities: Floats
    least: int  # the fewest points that the user wants in a batch
    rng: np.random.Generator
    asked: list[Floats] = field(default_factory=list)

    def ask(self, points: Floats) -> Ints:
        """Returns their rows among all evaluations. No point is asked for twice."""
        rows = []
        for point in points:
            if (key := point.tobytes()) not in self._rows:
                self._rows[key] = len(self.points) + len(self.asked)
                self.asked.append(point)
            rows.append(self._rows[key])
        return np.array(rows, dtype=np.int64)

    @cached_property
    def _rows(self) -> dict[bytes, int]:
        return {point.tobytes(): row for row, point in enumerate(self.points)}

    def ask_at(self, seen: Evaluations, positions: Floats) -> Ints:
        """A position so far out that it rounds onto a bound is left out."""
        points, log_jacobians = seen.coordinates.points(positions)
        return self.ask(points[log_jacobians > -np.inf])

    @cached_property
    def seen(self) -> Evaluations:
        return Evaluations(self.target.parameters, self.points, self.log_densities)

    def seen_in(self, rows: Ints) -> Evaluations:
        return Evaluations(self.target.parameters, self.points[rows], self.log_densities[rows])

    @property
    def step_size(self) -> int:
        """The points in one step of a climb: its three lengths, and probes."""
        return max(4 + self.target.dim // 2, self.least)
