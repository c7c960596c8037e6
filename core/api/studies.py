"""`sweep` and `replicate`, the two experiments of the scaling laboratory, and their results."""

import time
from collections.abc import Callable
from numbers import Integral
from typing import Any, Generic, TypeVar

import numpy as np

from core.api.job import run_with_bar
from core.api.study_results import Replicates, Sweep
from core.arrays import Floats
from core.errors import InputError, number_between, one_of, whole_number
from core.jobs.config import MAX_STEPS, Config, Plan, fresh_seed, most_chains
from core.jobs.driver import Driver
from core.methods.settings import Fixed, Method, as_method
from core.methods.tuner import tuner_for
from core.parallel.scheduler import Scheduler
from core.parallel.workers import Workers, is_compiled
from core.results.snapshot import Status
from core.shapes import PROPOSALS
from core.studies.experiments import REPLICATE_COUNT, REPLICATE_DRAWS, SWEEP_SCALES
from core.studies.measure import MIN_DRAWS as GAUGE_DRAWS
from core.studies.replicates import MIN_KEPT, ReplicatesStudy
from core.studies.runner import StudyRunner
from core.studies.sweep import MIN_CHAINS, SweepStudy
from core.targets.guard import Abandoned
from core.targets.model_file import as_target, split_target_keywords
from core.targets.start import checked_start
from core.targets.target import Target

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

    proposal    the shape of ε; or "langevin" or "hamiltonian", whose leapfrog step is σ. The
                Hamiltonian ESJD and IACT are by the evaluation
    scales      a list of σ; or a whole number of them, chosen to bracket the peak
    steps       in all at each scale: 200,000, or 20,000 for a Python density
    starts      points to warm up from, each of which also gets its own curve; or how many to draw
    on_update   gets the `Sweep` so far, which may be empty, and stops it by returning False

    After Ctrl-C, the scales that were finished come back.
    """
    starts = MIN_CHAINS if starts is None else starts
    is_count = isinstance(starts, Integral)
    model = _checked_target(target, None if is_count else starts, words)
    tuner_for(Fixed, model).check(Fixed(proposal=one_of("proposal", proposal, PROPOSALS)), model)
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
    return StudyDriver(study, lambda: Sweep.of(study.record()), on_update).result("sweep", progress)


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
    if not method.is_exact:
        raise InputError(
            f"replicates are of an exact method's chains, and {method.name} is not one"
        )
    tuner_for(method, model).check(method, model)
    most = min(MAX_REPLICATES, most_chains(model.dim, MIN_KEPT))
    proposal = Config(model, method, Plan(), None).proposal
    study = ReplicatesStudy(
        runner=StudyRunner(Scheduler(Workers(model, workers, proposal, isolate))),
        target=model,
        method=method,
        count=whole_number(f"in dimension {model.dim}, count", count, 2, most),
        draws=whole_number("draws", draws, MIN_DRAWS, MAX_STEPS),
        seed=_checked_seed(seed),
    )
    return StudyDriver(study, lambda: Replicates.of(study.record()), on_update).result(
        "replicate", progress
    )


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


Result = TypeVar("Result")
# Making an update may take this share of the time.
UPDATE_SHARE = 0.25


class StudyDriver(Driver, Generic[Result]):
    def __init__(
        self,
        study: SweepStudy | ReplicatesStudy,
        so_far: Callable[[], Result],
        on_update: Callable[[Result], Any] | None,
    ) -> None:
        if on_update is not None and not callable(on_update):
            raise InputError(f"on_update must be a function, not {on_update!r:.60}")
        super().__init__(study.runner.scheduler.workers)
        self._study, self._so_far, self._on_update = study, so_far, on_update
        self._began = self._next_update = time.monotonic()
        study.runner.after_chunk = self._update

    def result(self, label: str, progress: bool | None) -> Result:
        """At the end, at Ctrl-C, or when `on_update` returns False."""
        run_with_bar(self, label, progress)
        if self._error:
            raise self._error
        return self._result

    def status(self) -> Status:
        study, seconds = self._study, time.monotonic() - self._began
        return Status(study.phase, False, 0, 0, study.runner.evaluations, seconds, study.fraction)

    def _work(self) -> str:
        with self._interrupts.allowed():
            self._study.work()
        return "finished"

    def _update(self) -> None:
        if self._interrupts.was_received:  # and the density swallowed it
            raise KeyboardInterrupt
        if self._on_update and (began := time.monotonic()) >= self._next_update:
            so_far = self._so_far()
            self._next_update = began + (time.monotonic() - began) / UPDATE_SHARE
            if (answer := self._on_update(so_far)) is not None and not answer:
                raise Abandoned

    def _keep_result(self, ending: str) -> None:
        self._result = self._so_far()
        if self._on_update and ending == "finished":
            self._on_update(self._result)
