"""How fast the chains may run."""

import math
from dataclasses import dataclass

SLOWEST = 1.0
FASTEST = 1e6  # past this, there is no limit

# "Start slowly" limits the speed to RAMP_START + RAMP_GROWTH * steps. Each decade of steps then
# takes about 6 s, which matches the plots' logarithmic step axes.
RAMP_START = 25.0
RAMP_GROWTH = 0.4  # per second
# The speed of a manual walk: slow enough to follow, but its acceptance rate soon settles.
STEERING = 100.0


@dataclass
class Speed:
    """Steps of each chain a second, or None for as fast as possible."""

    chosen: float | None = None
    starts_slowly: bool = True
    is_steering: bool = False
    steps: int = 0  # how far the ramp has come

    @property
    def is_ramping(self) -> bool:
        return self.starts_slowly and not self.is_steering

    @property
    def limit(self) -> float | None:
        if self.is_ramping:
            limit = RAMP_START + RAMP_GROWTH * self.steps
            return limit if limit < FASTEST else None
        return self.chosen or (STEERING if self.is_steering else None)

    def choose(self, limit: float | None) -> None:
        self.chosen, self.starts_slowly, self.is_steering = limit, False, False

    def seconds_between(self, first: float, last: float) -> float:
        """The least time that the limit lets these steps take."""
        if self.is_ramping:
            start, end = (RAMP_START + RAMP_GROWTH * steps for steps in (first, last))
            return max(0, math.log(min(end, FASTEST) / start) / RAMP_GROWTH)
        return (last - first) / (self.limit or math.inf)
