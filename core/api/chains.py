"""Other programs' chains, with our diagnostics and figures."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.api.chain_paths import chain_paths
from core.arrays import Floats
from core.diagnostics.summary import Summary
from core.diagnostics.verdict import Verdict
from core.diagnostics.weighted import resampled
from core.formats.exports import export_samples
from core.formats.readers import read_chain_files
from core.formats.samples import Samples, chains_summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Chains:
    """Draws are (chain, draw, parameter). `notices` tell of whatever was left out.

    `weights` are (chain, draw) and sum to 1, or are None if every draw counts the same.
    """

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self.draws, self.names, self.weights = samples.draws, samples.names, samples.weights
        self.labels, self.kind, self.notices = samples.labels, samples.kind, samples.notices
        self.flat = self.draws.reshape(-1, len(self.names))

    @cached_property
    def resampled(self) -> Floats:
        """Draws that need no weights: `draws`, or one chain in which they repeat by weight."""
        return self.draws if self.weights is None else resampled(self.draws, self.weights)

    @cached_property
    def _summary(self) -> Summary:
        return chains_summary(self._samples)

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

        subject = Subject(self.draws, self.names, self.labels, weights=self.weights)
        return figure(kind, subject, reference, parameters)

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> list[Path]:
        """Write the draws in the format that the suffix names. Returns the files written."""
        return export_samples(path, {self.kind: self._samples}, overwrite)

    def __repr__(self) -> str:
        chains, count, dim = self.draws.shape
        draws = "draws" if self.weights is None else "weighted draws"
        return f"<Chains from {self.kind}: {chains} × {count:,} {draws} of {dim} parameters>"


def read_chains(
    paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]], burn_in: float = 0
) -> Chains:
    """Read another sampler's files, or those in a folder or that match a wildcard.

    `burn_in` drops a count, or a share, of each chain's draws.
    """
    found, notices = chain_paths(paths)
    samples = read_chain_files(found, burn_in)
    return Chains(replace(samples, notices=notices + samples.notices))
