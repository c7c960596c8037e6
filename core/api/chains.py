"""Other programs' chains, with our diagnostics and figures."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from core.diagnostics.summary import Summary, summary_of
from core.diagnostics.transient import burn_in_advice
from core.diagnostics.verdict import Verdict
from core.formats.readers import ChainFiles, read_chain_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
        summary = summary_of(self.draws, self.names, notes=self.notices, constant_ok=self.names)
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
    """Read another sampler's files. `burn_in` drops a count, or a share, of each chain's draws."""
    return Chains(read_chain_files(paths, burn_in), burn_in)
