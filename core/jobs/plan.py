"""How many chains a run has, its seed, and when it stops."""

import math
import secrets
from dataclasses import dataclass, field
from typing import Any

from core.errors import InputError, number_between, whole_number

MOST_CHAINS = 10_000
# Years of a compiled density, and well within the loop's 64-bit counts.
MOST_STEPS = 10**15
# Changing these, and nothing else, goes on with the same run.
STOP_WORDS = ("draws", "ess", "max_evaluations", "max_time")


def _option(default: Any, kind: type, text: str) -> Any:
    return field(default=default, metadata={"help": text, "type": kind})


@dataclass(frozen=True)
class Plan:
    """With neither `draws` nor `ess`, a run spends its caps, and at most half on warm-up."""

    chains: int = _option(4, int, "Number of chains")
    seed: int | None = _option(None, int, "Seed; chosen at random and recorded if left out")
    draws: int | None = _option(None, int, "Keep exactly this many draws a chain")
    thin: int = _option(1, int, "Steps from one kept draw to the next")
    warmup: int | None = _option(None, int, "Warm-up steps a chain; chosen if left out")
    ess: float | None = _option(1000, float, "Stop at this bulk ESS, once R-hat is good")
    max_evaluations: int | None = _option(None, int, "Stop after this many calls of the density")
    max_time: float | None = _option(None, float, "Stop after this many seconds")

    def __post_init__(self) -> None:
        def keep(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        keep("chains", whole_number("chains", self.chains, most=MOST_CHAINS))
        keep("thin", whole_number("thin", self.thin, most=10**9))
        for name, check, low, high in (
            ("seed", whole_number, 0, math.inf),
            ("draws", whole_number, 1, MOST_STEPS),
            ("warmup", whole_number, 0, MOST_STEPS),
            ("max_evaluations", whole_number, 1, math.inf),
            ("ess", number_between, 0, MOST_STEPS),
            ("max_time", number_between, 0, math.inf),
        ):
            if getattr(self, name) is not None:
                keep(name, check(name, getattr(self, name), low, high))
        if not any(getattr(self, word) for word in STOP_WORDS):
            raise InputError("say when to stop: give draws, ess, max_evaluations or max_time")

    @property
    def spends_budget(self) -> bool:
        return self.draws is None and self.ess is None

    def capacity(self, width: int, is_warmup: bool) -> int:
        """How many draws a chain's store holds before it thins itself."""
        usual = min(max(2**21 // (self.chains * width), 1024), 2**15)
        if is_warmup:
            return 2 * (max(usual // 4, min(self.warmup or 0, usual) + 2) // 2)
        if self.draws:
            return self.draws + 1
        # Half of a full store must be able to show the ESS that was asked for.
        return 2 * math.ceil(max(usual, 8 * (self.ess or 0) / self.chains) / 2)


def fresh_seed() -> int:
    """Small enough to survive JSON readers and spreadsheets."""
    return secrets.randbelow(2**48)
