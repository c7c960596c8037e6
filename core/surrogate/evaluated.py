"""Every point that the surrogate has asked for, with what the density gave there."""

import math
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Self

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.targets.elements import element_names
from core.targets.guard import Derived

# Derived numbers kept for each point. The checkpoint is written after every call, so not many.
MAX_DERIVED = 1000


@dataclass(frozen=True)
class Evaluated:
    points: Floats
    log_densities: Floats  # NaN where the call failed, or has not returned
    is_known: Bools  # it has returned
    derived: Floats  # (point, number), for the names in `places`
    derived_shapes: dict[str, list[int]] = field(default_factory=dict)
    calls: int = 0  # with those that checked a vectorised density

    @classmethod
    def empty(cls, dim: int) -> Self:
        return cls(np.empty((0, dim)), np.empty(0), np.empty(0, dtype=bool), np.empty((0, 0)))

    @property
    def waiting(self) -> Ints:
        return np.flatnonzero(~self.is_known)

    @property
    def failed_points(self) -> Floats:
        return self.points[self.is_known & np.isnan(self.log_densities)]

    @property
    def derived_columns(self) -> list[str]:
        shapes = self.derived_shapes.items()
        return [each for name, shape in shapes for each in element_names(name, tuple(shape))]

    @property
    def places(self) -> dict[str, slice]:
        """The columns of each derived value that there is room for, smallest first."""
        sizes = {name: math.prod(shape) for name, shape in self.derived_shapes.items()}
        names = sorted(sizes, key=sizes.__getitem__)
        ends = dict(zip(names, accumulate(map(sizes.__getitem__, names)), strict=True))
        return {k: slice(ends[k] - sizes[k], ends[k]) for k in sizes if ends[k] <= MAX_DERIVED}

    def where(self, rows: np.ndarray) -> Self:
        arrays = self.points, self.log_densities, self.is_known, self.derived
        points, log_densities, is_known, derived = (array[rows] for array in arrays)
        return type(self)(points, log_densities, is_known, derived, self.derived_shapes, self.calls)

    def with_asked(self, points: Floats) -> Self:
        return replace(
            self,
            points=np.vstack([self.points, points]),
            log_densities=np.pad(self.log_densities, (0, len(points)), constant_values=np.nan),
            is_known=np.pad(self.is_known, (0, len(points))),
            derived=np.pad(self.derived, [(0, len(points)), (0, 0)], constant_values=np.nan),
        )

    def with_answers(self, rows: Ints, log_densities: Floats, derived: list[Derived]) -> Self:
        """The first point with a density settles the derived names and shapes."""
        new = replace(self.where(np.arange(len(self.points))), calls=self.calls + len(rows))
        new.log_densities[rows], new.is_known[rows] = log_densities, True
        for row, values in zip(rows, derived, strict=True):
            if values and not new.derived_shapes and new.log_densities[row] > -np.inf:
                new = replace(new, derived_shapes={k: [*np.shape(v)] for k, v in values.items()})
                width = max((place.stop for place in new.places.values()), default=0)
                new = replace(new, derived=np.full((len(new.points), width), np.nan))
            for name, place in new.places.items():
                if name in values and [*np.shape(values[name])] == new.derived_shapes[name]:
                    new.derived[row, place] = np.ravel(values[name])
        return new
