"""One parameter's line in a summary."""

import math
from dataclasses import dataclass

from core.diagnostics.wording import UNKNOWN, count, printable, to_error

HEADINGS = (
    "",
    "mean",
    "mcse",
    "sd",
    "5%",
    "median",
    "95%",
    "ESS bulk",
    "ESS tail",
    "R-hat",
    "IACT",
)
LEVELS = (0.5, 0.05, 0.16, 0.84, 0.95)  # of the quantiles, in the order of Row's fields


@dataclass(frozen=True)
class Row:
    """`mcse` is the standard error of `mean`, and `q05` the 5% quantile. NaN means unknown."""

    name: str
    mean: float
    sd: float
    mcse: float
    median: float
    q05: float
    q16: float
    q84: float
    q95: float
    ess_bulk: float
    ess_tail: float
    rhat: float
    iact: float

    @property
    def rhat_text(self) -> str:
        return (
            UNKNOWN if math.isnan(self.rhat) else f"{self.rhat:.3f}" if self.rhat < 100 else ">100"
        )

    def cells(self) -> list[str]:
        """The text under each of `HEADINGS`."""
        name = printable(self.name)
        if self.sd == 0:
            return [name, f"{self.mean:.12g}", UNKNOWN, "constant", *[UNKNOWN] * 7]
        # Where no error is known, a tenth of the spread still shows how the draws differ.
        error = self.mcse if self.mcse > 0 else self.sd / 10
        # Heavy tails blur the mean far more than the quantiles, which get their own error.
        width = (self.q84 - self.q16) / 2
        quantile_error = width / math.sqrt(self.ess_bulk) if width * self.ess_bulk > 0 else error
        return [
            name,
            *(to_error(value, error) for value in (self.mean, self.mcse, self.sd)),
            *(to_error(value, 3 * quantile_error) for value in (self.q05, self.median, self.q95)),
            count(self.ess_bulk),
            count(self.ess_tail),
            self.rhat_text,
            count(self.iact) if self.iact >= 100 else to_error(self.iact, 1),
        ]
