"""How a search asks for the density, so that its calls can go to workers and be saved.

A search is a generator. It yields rows in the user's coordinates and is sent their log
densities. It draws on nothing but its seed and those answers, so replaying them resumes it.
"""

from collections.abc import Generator, Sequence
from typing import TypeVar

import numpy as np

from core.arrays import Floats
from core.kernels.space import Space, to_values

Result = TypeVar("Result")
Search = Generator[Floats, Floats, Result]


class NoFinitePoint(Exception):
    """The search found nowhere to begin."""


class Probe:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.spent = 0

    def levels(self, points: Floats) -> Search[Floats]:
        """The log target at each point, Jacobian included."""
        values, levels = to_values(self.space, points)
        inside = levels > -np.inf
        self.spent += len(points)
        if inside.any():
            levels[inside] += yield values[inside]
        return levels

    def level(self, point: Floats) -> Search[float]:
        return float((yield from self.levels(point[None]))[0])


def together(searches: Sequence[Search[Result]]) -> Search[list[Result]]:
    """Run searches side by side, so that each batch has work for more workers."""
    results: dict[int, Result] = {}
    answers: dict[int, Floats | None] = dict.fromkeys(range(len(searches)))
    while True:
        batches = {}
        for index, answer in answers.items():
            try:
                search = searches[index]
                batches[index] = next(search) if answer is None else search.send(answer)
            except StopIteration as end:
                results[index] = end.value
        if not batches:
            return [results[index] for index in range(len(searches))]
        levels = yield np.concatenate(list(batches.values()))
        cuts = np.cumsum([len(batch) for batch in batches.values()])[:-1]
        answers = dict(zip(batches, np.split(levels, cuts), strict=True))
