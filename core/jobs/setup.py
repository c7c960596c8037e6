"""What defines a run. Two runs with equal setups make equal draws."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from core.jobs.plan import Plan
from core.jobs.size import check_size
from core.methods.settings import Method, Proposal
from core.results.fingerprint import fingerprint
from core.targets.start import Start
from core.targets.target import Target


@dataclass(frozen=True)
class Setup:
    target: Target
    method: Method
    plan: Plan
    start: Start | None

    def __post_init__(self) -> None:
        check_size(self.plan, self.target.dim, [self.method])

    @property
    def proposal(self) -> Any:
        """The user's own, which goes to workers with the target."""
        proposal = getattr(self.method, "proposal", None)
        return proposal if isinstance(proposal, Proposal) else None

    @cached_property
    def fingerprint(self) -> str:
        return "" if self.target.family else fingerprint(self.target)

    def seeds(self) -> list[np.random.SeedSequence]:
        """One for the search, then one for each chain."""
        return np.random.SeedSequence(self.plan.seed).spawn(self.plan.chains + 1)
