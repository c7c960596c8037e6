"""Other programs' chains, with our diagnostics and figures."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from core.api.chain_paths import chain_paths
from core.diagnostics.summary import Summary, summary_of
from core.diagnostics.transient import burn_in_advice
from core.diagnostics.verdict import Verdict
from core.formats.readers import ChainFiles, read_chain_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# How the readers end their notice of a Hamiltonian sampler's divergences.
DIVERGED = "transitions diverged, a sign of bias."
DIVERGENCE_ADVICE = "More draws will not mend that: raise adapt_delta, or reparameterise the model."
ONE_CHAIN = "One chain can be compared only with itself. If the run has more, give them all."


class Chains:
    """Draws are (chain, draw, parameter). `notices` tell of whatever was left out."""

    def __init__(self, files: ChainFiles, burn_in: float = 0) -> None:
        self.draws, self.names, self.notices = files.draws, files.names, files.notices
        self.labels, self.kind = files.labels, files.kind
        kept = self.draws.shape[1]
        self._burn_in = round(kept * burn_in / (1 - burn_in) if burn_in < 1 else burn_in)
        self.flat = self.draws.reshape(-1, len(self.names))

    @cached_property
    def _summary(self) -> Summary:
        diverged = [notice for notice in self.notices if notice.endswith(DIVERGED)]
        notes = [notice for notice in self.notices if notice not in diverged]
        summary = summary_of(
            self.draws,
            self.names,
            doubts=[" ".join([*diverged, DIVERGENCE_ADVICE])] if diverged else [],
            notes=notes + [ONE_CHAIN] * (len(self.draws) == 1),
            constant_ok=self.names,
            labels=self.labels,
        )
        advice = burn_in_advice(self.draws, self.names, self._burn_in)
        if advice is None:
            return summary
        if summary.verdict.ok:
            return replace(summary, notes=[*summary.notes, advice])
        return replace(summary, verdict=Verdict([advice, *summary.verdict.reasons]))

    def summary(self) -> Summary:
        return self._summary

    @property
    def verdict(self) -> Verdict:
        return self._summary.verdict

    def plot(
        self, kind: str = "corner", reference: Any = None, parameters: Sequence[str] | None = None
    ) -> "Figure":
        """`"corner"`, `"trace"` or `"acf"`, as a matplotlib figure."""
        from core.figures import Subject, figure

        return figure(kind, Subject(self.draws, self.names, self.labels), reference, parameters)

    def __repr__(self) -> str:
        chains, count, dim = self.draws.shape
        return f"<Chains from {self.kind}: {chains} × {count:,} draws of {dim} parameters>"


def read_chains(
    paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]], burn_in: float = 0
) -> Chains:
    """Read another sampler's files, or those in a folder or that match a wildcard.

    `burn_in` drops a count, or a share, of each chain's draws.
    """
    found, notices = chain_paths(paths)
    files = read_chain_files(found, burn_in)
    return Chains(replace(files, notices=notices + files.notices), burn_in)
