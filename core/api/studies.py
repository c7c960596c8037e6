"""`sweep` and `replicate`, the two experiments of the scaling laboratory, and their results."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from core.api.conducting import conduct
from core.arrays import Floats
from core.errors import InputError, number_between, one_of, whole_number
from core.formats.exports import export_session
from core.formats.exports.studies import as_plain
from core.formats.session.file import write_session
from core.jobs.config import MAX_STEPS, Plan, Setup, fresh_seed, most_chains
from core.methods.settings import Fixed, Method, as_method
from core.methods.tuner import tuner_for
from core.parallel.scheduler import Scheduler
from core.parallel.workers import Workers, is_compiled
from core.results.studies import ReplicatesRecord, StudyRecord, SweepRecord, study_table
from core.shapes import PROPOSALS
from core.studies.experiments import REPLICATE_COUNT, REPLICATE_DRAWS, SWEEP_SCALES
from core.studies.measure import MIN_DRAWS as GAUGE_DRAWS
from core.studies.replicates import MIN_KEPT, ReplicatesStudy
from core.studies.runner import StudyRunner
from core.studies.sweep import MIN_CHAINS, SweepStudy
from core.targets.model_file import as_target, split_target_keywords, users_path
from core.targets.parameters import checked_start
from core.targets.target import Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Verbs:
    _kind: ClassVar[type]
    _label: ClassVar[str]

    @classmethod
    def of(cls, record: StudyRecord) -> Self:
        return cls(**vars(record))

    @property
    def record(self) -> StudyRecord:
        return self._kind(**vars(self))

    def as_dict(self) -> dict[str, Any]:
        """Plain data that is valid JSON: a number that is not finite becomes None."""
        return as_plain(self.record)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        write_session(users_path(path), {self._label: self.record}, overwrite)

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> list[Path]:
        """Write the table as `.csv`, everything as `.json`, or an `.html` report."""
        return export_session(users_path(path), {self._label: self.record}, overwrite)

    def __repr__(self) -> str:
        return repr(study_table(self.record))

    def _repr_html_(self) -> str:
        return study_table(self.record)._repr_html_()


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Sweep(_Verbs, SweepRecord):
    """`scales`, with their `acceptance_rates`, `esjd` and `iact`, and the `best` point."""

    _kind, _label = SweepRecord, "sweep"

    def plot(self, *others: "Sweep") -> "Figure":
        """ESJD and IACT against the acceptance rate, with any other sweeps laid over them."""
        from core.figures.studies import sweep_figure

        return sweep_figure([self, *others])


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Replicates(_Verbs, ReplicatesRecord):
    """The chains' `means`, with their `observed_variance` and `predicted_variance`."""

    _kind, _label = ReplicatesRecord, "replicates"

    def plot(self, parameters: Sequence[str] | None = None) -> "Figure":
        """Histograms of the means, under the normal that is predicted for them."""
        from core.figures.studies import replicates_figure

        return replicates_figure(self, parameters)


# The first pins the best acceptance rate to about ±0.003. A Python density gets ±0.01.
COMPILED_STEPS, PYTHON_STEPS = 200_000, 20_000
MIN_STEPS = 100
MAX_SCALES = MAX_STARTS = 1000
MAX_REPLICATES = 10**6
# An IACT takes this many draws to estimate at all.
MIN_DRAWS = 10


def sweep(
    target: Any,
    scales: Any = None,
    proposal: str = "normal",
    steps: int | None = None,
    starts: Any = None,
    *,
    seed: int | None = None,
    workers: int | None = None,
    isolate: bool = False,
    progress: bool | None = None,
    on_update: Callable[[Sweep], Any] | None = None,
    **words: Any,
) -> Sweep:
    """Measure the walk x + σ·ε at many scales σ, and find the one with the highest ESJD.

    scales      a list of σ; or a whole number of them, chosen to bracket the peak
    steps       in all at each scale: 200,000, or 20,000 for a Python density
    starts      points to warm up from, each of which also gets its own curve; or how many to draw
    on_update   gets the `Sweep` so far, which may be empty, and stops it by returning False

    After Ctrl-C, the scales that were finished come back.
    """
    starts = MIN_CHAINS if starts is None else starts
    is_count = isinstance(starts, Integral)
    model = _checked_target(target, None if is_count else starts, words)
    tuner_for(Fixed).check(Fixed(proposal=one_of("proposal", proposal, PROPOSALS)), model)
    most = min(MAX_STARTS, most_chains(model.dim, GAUGE_DRAWS))
    if is_count:
        starts = whole_number(f"in dimension {model.dim}, starts", starts, most=most)
    else:
        starts = checked_start(starts, model.parameters).points
        whole_number(f"in dimension {model.dim}, the number of starts", len(starts), most=most)
    if steps is None:
        steps = COMPILED_STEPS if is_compiled(model) else PYTHON_STEPS
    study = SweepStudy(
        runner=StudyRunner(Scheduler(Workers(model, workers, isolate=isolate))),
        target=model,
        proposal=proposal,
        scales=_checked_scales(scales),
        steps=whole_number("steps", steps, MIN_STEPS, MAX_STEPS),
        starts=starts,
        seed=_checked_seed(seed),
    )
    return conduct(study, lambda: Sweep.of(study.record()), "sweep", progress, on_update)


def replicate(
    target: Any,
    method: str | Method = "fixed",
    count: int = REPLICATE_COUNT,
    draws: int = REPLICATE_DRAWS,
    *,
    seed: int | None = None,
    workers: int | None = None,
    isolate: bool = False,
    progress: bool | None = None,
    on_update: Callable[[Replicates], Any] | None = None,
    **words: Any,
) -> Replicates:
    """Run `count` independent chains, and set the spread of their means against τ·Var/N.

    The method is tuned once, and every chain takes N = `draws` steps of the frozen kernel. On a
    built-in they begin at exact draws. `on_update` and Ctrl-C work as in `sweep`.
    """
    model, method = _checked_target(target, None, words), as_method(method)
    tuner_for(method).check(method, model)
    most = min(MAX_REPLICATES, most_chains(model.dim, MIN_KEPT))
    proposal = Setup(model, method, Plan(), None).proposal
    study = ReplicatesStudy(
        runner=StudyRunner(Scheduler(Workers(model, workers, proposal, isolate))),
        target=model,
        method=method,
        count=whole_number(f"in dimension {model.dim}, count", count, 2, most),
        draws=whole_number("draws", draws, MIN_DRAWS, MAX_STEPS),
        seed=_checked_seed(seed),
    )
    return conduct(study, lambda: Replicates.of(study.record()), "replicate", progress, on_update)


def _checked_target(given: Any, start: Any, words: dict[str, Any]) -> Target:
    target_words, others = split_target_keywords(words)
    for word in others:
        one_of("keyword", word, ["seed", "workers", "progress", "on_update", "dim", "names"])
    return as_target(given, start, **target_words)


def _checked_seed(seed: int | None) -> int:
    return fresh_seed() if seed is None else whole_number("seed", seed, 0)


def _checked_scales(scales: Any) -> Floats | int:
    if scales is None:
        return SWEEP_SCALES
    if isinstance(scales, Integral):
        return whole_number("the number of scales", scales, 5, MAX_SCALES)
    listed = list(scales) if np.iterable(scales) and not isinstance(scales, str) else [scales]
    if not 1 <= len(listed) <= MAX_SCALES:
        raise InputError(f"scales must hold from 1 to {MAX_SCALES:,} numbers, not {len(listed):,}")
    return np.unique([number_between("each scale", each) for each in listed])
