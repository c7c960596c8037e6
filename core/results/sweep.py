"""A random walk measured at many scales, as plain data."""

from dataclasses import dataclass

from core.arrays import Floats
from core.results.record import TargetRecord
from core.results.snapshot import Curve


@dataclass(frozen=True)
class Best:
    """The top of a smooth fit to the ESJD, with standard errors. What is not known is NaN."""

    scale: float
    acceptance_rate: float
    esjd: float
    iact: float
    scale_error: float
    acceptance_error: float
    esjd_error: float


@dataclass(frozen=True, eq=False, repr=False)
class SweepRecord:
    """Arrays have an entry for each scale measured so far, smallest first."""

    target: TargetRecord
    proposal: str
    steps: int  # at each scale, over all its chains
    seed: int
    evaluations: int  # warm-up and the search for the peak included
    fraction: float  # of the work that is done

    scales: Floats
    acceptance_rates: Floats
    acceptance_errors: Floats
    esjd: Floats
    esjd_errors: Floats
    iact: Floats  # in steps, averaged over the parameters; NaN where the chains are too short
    iact_errors: Floats

    starts: Floats  # (start, parameter); no rows unless the user gave points
    acceptance_by_start: Floats  # (start, scale)
    esjd_by_start: Floats

    best: Best
    given_away: float  # the share of the best ESJD that is lost at an acceptance rate of 0.234
    fit: Curve  # ESJD against acceptance rate, about the peak
    limit: Curve  # h(ℓ) against acceptance rate; scaled to the peak unless the target is N(0, I)
    doubts: list[str]

    @property
    def title_parts(self) -> tuple[str, ...]:
        return self.target.title, f"d={len(self.target.free)}", f"{self.proposal} proposal"

    @property
    def title(self) -> str:
        return ", ".join(self.title_parts)

    def columns(self) -> dict[str, Floats]:
        columns = {
            "scale": self.scales,
            "acceptance_rate": self.acceptance_rates,
            "acceptance_error": self.acceptance_errors,
            "esjd": self.esjd,
            "esjd_error": self.esjd_errors,
            "iact": self.iact,
            "iact_error": self.iact_errors,
        }
        for index in range(len(self.starts)):
            columns[f"acceptance_rate_start_{index + 1}"] = self.acceptance_by_start[index]
            columns[f"esjd_start_{index + 1}"] = self.esjd_by_start[index]
        return columns
