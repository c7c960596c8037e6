"""What the bridges share: importing a library, and calling a density that keeps state."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

from core.arrays import Floats
from core.errors import InputError
from core.targets.target import Target

Evaluator = Callable[[list[float]], Any]  # of the values of the sampled parameters


class ForeignDensity:
    """These libraries store the point in their objects, so no two calls may share an evaluator.

    A call takes an idle one, or builds another. A worker is sent only the way to build one.
    """

    # Out of vars(), which the fingerprint reads, since evaluators change as they are called.
    __slots__ = ("__dict__", "_build", "_dim", "_idle")

    def __init__(self, build: Callable[[], Evaluator], dim: int, sources: list[Any]) -> None:
        """`sources` are the user's code and data, with the likelihood first."""
        self._build, self._dim, self.sources = build, dim, sources
        self._idle: list[Evaluator] = []

    @property
    def func(self) -> Any:
        """As on a `functools.partial`: workers are sent the module that defines this."""
        return getattr(self.sources[0], "func", self.sources[0])

    def add(self, evaluator: Evaluator) -> None:
        self._idle.append(evaluator)

    def __call__(self, x: Floats) -> Any:
        try:
            evaluator = self._idle.pop()
        except IndexError:
            evaluator = self._build()
        try:
            return evaluator(x.tolist()[: self._dim])
        finally:
            self._idle.append(evaluator)

    def __reduce__(self) -> tuple[Any, ...]:
        return ForeignDensity, (self._build, self._dim, self.sources)


def foreign_target(
    density: ForeignDensity,
    title: str,
    sampled: list[str],
    constants: Mapping[str, Any],
    **words: Any,
) -> Target:
    """The evaluator holds the constants itself. Those that are numbers are listed as `fixed`."""
    if not sampled:
        raise InputError("every parameter is fixed or derived, so there is nothing to sample")
    fixed = {
        name: float(value)
        for name, value in constants.items()
        if isinstance(value, Real) and math.isfinite(value)
    }
    target = Target(density, [*sampled, *fixed], fixed=fixed, **words)
    target.title = title
    return target
