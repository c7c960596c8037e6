"""Sweeps and replicates as plain data, and their tables."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.arrays import Floats
from core.diagnostics.text import (
    UNKNOWN,
    html_block,
    html_elements,
    html_table,
    printable,
    text_table,
    to_error,
)
from core.errors import InputError
from core.results.record import Plain, TargetRecord, index_of
from core.results.snapshot import Curve
from core.scaling_laws import ScalingLaw, scaling_law


@dataclass(frozen=True)
class Best:
    """The maximum of a smooth fit to the ESJD, with standard errors. NaN if unknown."""

    scale: float
    acceptance_rate: float
    esjd: float
    iact: float
    scale_error: float
    acceptance_error: float
    esjd_error: float


@dataclass(frozen=True, eq=False, repr=False)
class SweepRecord:
    """Arrays have an entry for each scale measured so far, smallest first.

    A Hamiltonian step takes several evaluations, so its ESJD and IACT are by the evaluation.
    """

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
    given_away: float  # the fraction of the best ESJD lost at the acceptance rate `law.rate`
    fit: Curve  # ESJD against acceptance rate, about the peak
    limit: Curve  # h(ℓ) against acceptance rate; scaled to the peak unless the target is N(0, I)
    doubts: list[str]

    @property
    def law(self) -> ScalingLaw:
        return scaling_law(self.proposal)

    @property
    def esjd_label(self) -> str:
        return "ESJD per evaluation" if self.law.is_trajectory else "ESJD"

    @property
    def iact_label(self) -> str:
        return f"IACT in {'evaluations' if self.law.is_trajectory else 'steps'}"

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


# The predicted normal is drawn out to this many standard deviations.
REACH = 4.0
CURVE_POINTS = 200


@dataclass(frozen=True, eq=False, repr=False)
class ReplicatesRecord:
    """Arrays have an entry for each parameter. What cannot be known yet is NaN."""

    target: TargetRecord
    method: str
    settings: Plain
    draws: int  # N, in each chain
    warmup_steps: int  # of each chain; none if it began at an exact draw
    seed: int
    evaluations: int
    fraction: float  # of the chains that are done

    names: list[str]
    means: Floats  # (chain, parameter)
    mean: Floats  # this and the next two are pooled over all chains
    variance: Floats
    iact: Floats
    observed_variance: Floats  # of the chains' means
    exact_mean: Floats
    doubts: list[str]

    @property
    def title(self) -> str:
        return f"{self.target.title}, d={len(self.target.free)}, {self.method}"

    @property
    def count(self) -> int:
        return len(self.means)

    @property
    def independent_variance(self) -> Floats:
        """Var/N, which the means of independent draws would have."""
        return self.variance / self.draws

    @property
    def predicted_variance(self) -> Floats:
        """τ·Var/N."""
        return self.iact * self.independent_variance

    @property
    def ratio(self) -> Floats:
        """Observed over predicted."""
        return self.observed_variance / self.predicted_variance

    @property
    def ratio_error(self) -> float:
        """The standard error of `ratio`, √(2/(chains − 1)), if the means are normal."""
        return float(np.sqrt(2 / (self.count - 1))) if self.count > 1 else np.nan

    def histogram(self, parameter: int | str = 0) -> Curve:
        """Of the means: bin edges, and a density for each bin."""
        means = self.means[:, index_of(parameter, self.names)]
        if not np.isfinite(means).any():
            raise InputError("no chain has finished with a finite mean, so there is no histogram")
        bins = int(np.clip(np.sqrt(self.count), 5, 60))
        heights, edges = np.histogram(means[np.isfinite(means)], bins, density=True)
        return Curve(edges, heights)

    def predicted_density(self, parameter: int | str = 0, independent: bool = False) -> Curve:
        """The normal that the means should follow, or would if draws were `independent`."""
        index = index_of(parameter, self.names)
        sd = np.sqrt((self.independent_variance if independent else self.predicted_variance)[index])
        centre = np.where(np.isfinite(self.exact_mean), self.exact_mean, self.mean)[index]
        z = np.linspace(-REACH, REACH, CURVE_POINTS)
        return Curve(centre + sd * z, np.exp(-0.5 * z * z) / (np.sqrt(2 * np.pi) * (sd or np.nan)))

    def columns(self) -> dict[str, Any]:
        return {
            "name": self.names,
            "mean": self.mean,
            "exact_mean": self.exact_mean,
            "variance": self.variance,
            "iact": self.iact,
            "observed_variance": self.observed_variance,
            "predicted_variance": self.predicted_variance,
            "ratio": self.ratio,
        }


StudyRecord = SweepRecord | ReplicatesRecord


@dataclass(frozen=True, repr=False)
class StudyTable:
    heading: str
    cells: list[list[str]]  # the columns' names, then the rows
    findings: list[str]

    def __repr__(self) -> str:
        lines = text_table(self.cells, left_columns=0)
        return "\n".join([self.heading, *lines, "", *self.findings]).rstrip()

    def _repr_html_(self) -> str:
        words = html_elements("p", [self.heading, *self.findings])
        return html_block(words, html_table(self.cells))


def study_table(record: StudyRecord) -> StudyTable:
    return _of_sweep(record) if isinstance(record, SweepRecord) else _of_replicates(record)


def _of_sweep(sweep: SweepRecord) -> StudyTable:
    cells = [["σ", "acceptance", sweep.esjd_label, sweep.iact_label.removesuffix(" in steps")]]
    for scale, *numbers in zip(*list(sweep.columns().values())[:7], strict=True):
        cells.append([_digits(scale), *map(_with_error, numbers[::2], numbers[1::2])])
    best, findings = sweep.best, []
    if math.isfinite(best.scale):
        lead = "Best" if math.isfinite(best.scale_error) else "Highest of these"
        findings.append(
            f"{lead}: σ = {_with_error(best.scale, best.scale_error)}, "
            f"acceptance {_with_error(best.acceptance_rate, best.acceptance_error)}, "
            f"{sweep.esjd_label} {_with_error(best.esjd, best.esjd_error)}."
        )
    if math.isfinite(sweep.given_away):
        findings.append(
            f"Tuning to {sweep.law.rate} gives away {sweep.given_away:.1%} of that ESJD."
        )
    heading = f"{printable(sweep.title)}, seed {sweep.seed}: {sweep.steps:,} steps at each scale"
    return StudyTable(heading, cells, findings + sweep.doubts)


def _of_replicates(found: ReplicatesRecord) -> StudyTable:
    cells = [["", "mean", "exact", "Var", "τ", "Var of means", "τ·Var/N", "ratio"]]
    for name, *numbers in zip(*found.columns().values(), strict=True):
        cells.append([printable(name), *map(_digits, numbers)])
    findings = []
    if found.count > 1:
        findings.append(
            f"If the central limit theorem holds, each ratio is 1 ± {found.ratio_error:.2g}."
        )
    heading = (
        f"{printable(found.title)}, seed {found.seed}: "
        f"{found.count:,} chains of N = {found.draws:,} draws"
    )
    return StudyTable(heading, cells, findings + found.doubts)


def _digits(number: float) -> str:
    return f"{number:.4g}" if math.isfinite(number) else UNKNOWN


def _with_error(value: float, error: float) -> str:
    if not (math.isfinite(value) and 0 < error < math.inf):
        return _digits(value)
    return f"{to_error(value, error)} ± {to_error(error, error)}"
