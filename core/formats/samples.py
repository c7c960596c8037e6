"""Draws with all that is known of them: what the readers give, and what the exports take."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from core.arrays import Floats
from core.diagnostics.columns import Columns
from core.diagnostics.draws import Periods, unwrapped
from core.diagnostics.summary import Summary, summary_of, with_columns
from core.diagnostics.verdict import Verdict, burn_in_advice
from core.results.record import FAILED_AUDIT, RunRecord

# What a sampler records of each draw beside its parameters, by ArviZ's names.
LP, WEIGHT, DIVERGING = "lp", "weight", "diverging"

ONE_CHAIN = "One chain can be compared only with itself. If the run has more, give them all."


@dataclass(frozen=True)
class Samples:
    draws: Floats  # (chain, draw, parameter)
    names: list[str]
    stats: Mapping[str, Floats]  # each (chain, draw). Weights sum to 1
    labels: dict[str, str]  # LaTeX, by name
    periods: Periods
    run: RunRecord | None = None  # if they are our own
    is_markov: bool = True  # the rows are steps, and so may be autocorrelated
    kind: str = ""  # the format that they were read from, such as "CmdStan"
    notices: list[str] = field(default_factory=list)  # what was left out or assumed
    warnings: list[str] = field(default_factory=list)  # those notices that are reasons for distrust
    burn_in: int = 0  # the draws of each chain that were left out

    @classmethod
    def of(cls, run: RunRecord) -> "Samples":
        stats, target = {LP: run.log_density}, run.target
        if (diverging := run.diverging) is not None:
            stats[DIVERGING] = diverging.astype(float)
        return cls(run.draws, run.names, stats, target.labels, target.periods, run)

    @property
    def weights(self) -> Floats | None:
        return self.stats.get(WEIGHT)

    @property
    def log_density(self) -> Floats:
        """NaN if it is not known."""
        return self.stats.get(LP, np.broadcast_to(np.nan, self.draws.shape[:2]))

    @property
    def caveats(self) -> list[str]:
        """What an export of approximate draws says, and a reader of it repeats."""
        if not (self.run and self.run.caveat):
            return []
        return [self.run.caveat] + [FAILED_AUDIT] * (not self.run.findings["audit"]["passed"])

    @property
    def free(self) -> list[str]:
        """The names that are not known to be derived."""
        return self.run.target.free if self.run else self.names


def chains_summary(samples: Samples) -> Summary:
    """For another program's chains, whose warm-up may still be in them."""
    draws, names, weights = samples.draws, samples.names, samples.weights
    notes = [notice for notice in samples.notices if notice not in samples.warnings]
    summary = summary_of(
        draws,
        names,
        warnings=samples.warnings,
        notes=notes + [ONE_CHAIN] * (len(draws) == 1 and weights is None),
        constant_ok=names,
        periods=samples.periods,
        labels=samples.labels,
        weights=weights,
        is_markov=samples.is_markov,
    )
    summary = with_columns(summary, draws, Columns.inferred(names), weights)
    if not samples.is_markov:
        return summary
    advice = burn_in_advice(unwrapped(draws, names, samples.periods), names, samples.burn_in)
    if advice is None:
        return summary
    if summary.verdict.ok:
        return replace(summary, notes=[*summary.notes, advice])
    return replace(summary, verdict=Verdict([advice, *summary.verdict.reasons]))


def free_name(name: str, taken: Container[str]) -> str:
    """`name`, with as many underscores after it as it takes to differ from all in `taken`."""
    while name in taken:
        name += "_"
    return name


def single_words(names: list[str]) -> list[str]:
    """Distinct names for GetDist and Cobaya, which split at spaces and give `*?#` a meaning."""
    words: list[str] = []
    taken = set(names)
    for name in names:
        word = re.sub(r"[\s*?#]", "_", name)
        words.append(name if word == name else free_name(word, taken))
        taken.add(words[-1])
    return words
