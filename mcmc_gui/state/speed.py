"""How fast the chains may run."""

from dataclasses import dataclass

SLOWEST = 1.0
FASTEST = 1e6  # past this, there is no limit

# A ramp spends equal time on each decade of steps, about 6 s, as the log axes give equal room.
RAMP_START = 25.0
RAMP_GROWTH = 0.4  # per second


@dataclass
class Speed:
    """Steps of each chain a second, or None for as fast as possible."""

    limit: float | None = RAMP_START
    ramping: bool = True

    def follow(self, steps: int) -> None:
        """While ramping, move the limit to suit a run that has come this far."""
        if self.ramping:
            limit = RAMP_START + RAMP_GROWTH * steps
            self.limit = limit if limit < FASTEST else None
