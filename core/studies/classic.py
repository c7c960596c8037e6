"""The comparison that the window opens with: a step far too small, against two that tune."""

import math
from dataclasses import dataclass

from core.methods.settings import Adaptive, Fixed, Method, Tempering

DEFAULT_EVALUATIONS = 200_000


@dataclass(frozen=True)
class Example:
    target: str
    dim: int
    methods: list[Method]
    evaluations: int


# The best σ² here is about 0.2.
_SMALL_SCALE = math.sqrt(0.005)
CLASSIC = Example(
    "normal", 30, [Fixed(_SMALL_SCALE), Adaptive(scale=_SMALL_SCALE), Tempering()], 400_000
)
