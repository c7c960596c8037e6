"""A finished run, and what can be done with it."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from core.arrays import Bools, Floats
from core.diagnostics.intervals import interval
from core.diagnostics.summary import Summary
from core.diagnostics.verdict import Verdict
from core.errors import InputError
from core.formats.exports import export_runs
from core.formats.pointwise import fit_check, fit_checks
from core.formats.session.file import write_session
from core.methods.settings import METHODS, Fixed, Method, as_method
from core.plotdata import live
from core.results import summary as judging
from core.results.columns import columns_of
from core.results.labelling import relabelled
from core.results.record import Estimate, RunRecord, index_of
from core.results.snapshot import Efficiency, RunningMean, Snapshot, final_efficiency
from core.results.summary import expectation, running_mean
from core.targets.model_file import load_model, users_path
from core.targets.target import Target, target

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from core.api.job import Job


class Run:
    """Draws are (chain, draw, parameter), in the user's coordinates, with warm-up left out."""

    def __init__(
        self,
        record: RunRecord,
        target: Target | None = None,
        method: Method | None = None,
        further_warnings: Callable[[], list[str]] = list,
        checkpoint: Path | None = None,
    ) -> None:
        self.record, self._target, self._method = record, target, method
        self._further_warnings, self._checkpoint = further_warnings, checkpoint
        self.names, self.evaluations = list(record.names), record.evaluations
        self.draws, self.log_density = _locked(record.draws), _locked(record.log_density)
        self.warmup_draws = _locked(record.warmup_draws)
        self.acceptance_rate, self.esjd = record.acceptance_rate, record.esjd
        self.thin, self.seed = record.thin, record.plan["seed"]
        self._columns = columns_of(record)

    @property
    def flat(self) -> Floats:
        """All chains as one (draw, parameter) array, which is the caller's own."""
        return np.array(self.draws, order="C").reshape(-1, len(self.names))

    @property
    def diverging(self) -> Bools | None:
        """(chain, draw): whether a transition since the last draw diverged. None without NUTS."""
        return self.record.diverging

    @cached_property
    def relabelled(self) -> Floats:
        """`draws` in one labelling, if the run found a symmetry. Derived values stay as drawn."""
        return _locked(relabelled(self.record, self.draws))

    def __getitem__(self, name: str) -> np.ndarray:
        """All chains' draws of a column, or of an array as (draw, *shape). Integers are int64."""
        if name in fit_checks(self.record):
            values = fit_check(self.record, name)
        else:
            values = self._columns.values(self.draws, name)
        return values.reshape(-1, *values.shape[2:])

    def __contains__(self, name: object) -> bool:
        return name in self._columns or name in fit_checks(self.record)

    def interval(self, name: str, level: float = 0.9, kind: str = "equal") -> tuple[Any, Any]:
        """(low, high) with equal tails, or the shortest with `kind="hpd"`. Arrays give arrays."""
        return interval(self.draws, self._columns, name, level, kind, self.record.target.periods)

    @property
    def best(self) -> dict[str, float]:
        """The draw with the highest log density."""
        if self.log_density.size == 0:
            raise InputError("this run has no draws, so it has no best one")
        place = np.unravel_index(np.argmax(self.log_density), self.log_density.shape)
        return dict(zip(self.names, self.draws[place].tolist(), strict=True))

    @property
    def method(self) -> Method:
        if self._method is None and self.record.settings.get("proposal") == "custom":
            raise InputError(
                "a file does not hold your own Proposal: to go on, repeat the call of "
                "core.sample with checkpoint= this file"
            )
        try:
            return self._method or METHODS[self.record.method](**self.record.settings)
        except (KeyError, TypeError):
            raise InputError(
                f"this version has no method {self.record.method!r} with the settings "
                f"{', '.join(self.record.settings)}: its results open, but it cannot go on"
            ) from None

    @property
    def proposal(self) -> Fixed | None:
        """For fixed and adaptive: the walk that made the draws, to use again."""
        if self.record.method == Fixed.name and isinstance(self.method, Fixed):
            scale = self.record.findings.get("proposal", {}).get("scale")
            is_implied = self.method.scale is None and scale is not None
            return dataclasses.replace(self.method, scale=scale) if is_implied else self.method
        found = self.record.findings.get("proposal")
        return found and Fixed(**found)

    @property
    def log_evidence(self) -> Estimate | None:
        """For auto and tempering: log ∫ exp(log_density), each prior normalised in its bounds."""
        found = self.record.findings.get("log_evidence")
        return found and Estimate(found["value"], found["error"])

    @property
    def findings(self) -> dict[str, Any]:
        """What the method learned, such as its `ladder`, `moves` or `modes`."""
        return self.record.findings

    @cached_property
    def _summary(self) -> Summary:
        return judging.run_summary(self.record, self._further_warnings())

    def summary(self) -> Summary:
        return self._summary

    @property
    def verdict(self) -> Verdict:
        return self._summary.verdict

    @property
    def efficiency(self) -> Efficiency:
        return final_efficiency(self.record)

    def snapshot(self, parameter: int | str = 0) -> Snapshot:
        return live.final_snapshot(self.record, index_of(parameter, self.names))

    def expectation(self, h: Callable[[Floats], Any]) -> Estimate:
        """E[h(X)] with its Monte Carlo error. `h` takes one draw."""
        return expectation(self.record, h)

    def running_mean(self, parameter: int | str = 0) -> RunningMean:
        """The mean as draws accrue, beside that of exact independent draws for a built-in."""
        return running_mean(self.record, index_of(parameter, self.names))

    def plot(
        self,
        kind: str = "corner",
        reference: Any = None,
        parameters: Sequence[str] | None = None,
        relabelled: bool = False,
        *,
        width: float | str | None = None,
        level: float = 0.9,
        interval: str = "equal",
    ) -> "Figure":
        """`"corner"`, `"forest"`, `"trace"`, `"acf"`, `"tuning"` or `"fit"`, in matplotlib.

        `width` lays it out for print: `"column"`, `"page"` or inches. `level` and `interval`,
        `"equal"` or `"hpd"`, are those of the forest plot.
        """
        from core.figures import figure
        from core.figures.subject import subject_of

        reference, parameters = (
            self._columns.by_column(reference),
            self._columns.expanded(parameters),
        )
        subject = subject_of(self.record, relabelled)
        subject = dataclasses.replace(subject, level=level, interval=interval)
        return figure(kind, subject, reference, parameters, width)

    def extend(self, draws: int | None = None, ess: float | None = None, **words: Any) -> "Run":
        """A new run with `draws` more draws a chain, or with `ess` in all.

        Also takes `max_evaluations` and `max_time` for the extension, `workers` and `progress`.
        `method="auto"` follows a surrogate's run with an exact one, which starts from its fit.
        A run that had a checkpoint goes on writing it, unless `checkpoint` is another file or None.
        """
        return self._extension(draws, ess, False, **{"progress": None} | words).run_here()

    def start_extension(
        self, draws: int | None = None, ess: float | None = None, **words: Any
    ) -> "Job[Run]":
        """Like `extend`, but returns at once."""
        job = self._extension(draws, ess, True, **words)
        job.run_in_background()
        return job

    def _extension(
        self,
        draws: int | None,
        ess: float | None,
        in_background: bool,
        /,
        *,
        method: str | Method | None = None,
        max_evaluations: int | None = None,
        max_time: float | None = None,
        workers: int | None = None,
        isolate: bool | None = None,
        checkpoint: Any = ...,
        progress: bool | None = False,
        pace: float | None = None,
        **others: Any,
    ) -> "Job[Run]":
        # Opening a session needs none of the sampler.
        from core.api.job import Job
        from core.jobs.config import STOP_WORDS
        from core.jobs.launch import Launch
        from core.jobs.resuming import exact_config, extended_config
        from core.jobs.runner import Throttle

        if others:
            raise InputError(f"an extension keeps the run's settings, so it takes no {min(others)}")
        own, throttle, is_given = self.method, Throttle(pace), checkpoint is not ...
        record, target = self.record, self._target or _target_again(self.record)
        file = checkpoint if is_given else self._checkpoint
        goal = dict(zip(STOP_WORDS, (draws, ess, max_evaluations, max_time), strict=True))
        if method is None or method in (own, own.name):
            config = extended_config(record, target, own, draws, ess, max_evaluations, max_time)
            launch = Launch(config, workers, isolate, in_background)
            launch.extend(record, file, is_given)
        else:
            config = exact_config(record, target, as_method(method), goal)
            launch = Launch(config, workers, isolate, in_background)
            launch.start(file, was_loaded_earlier=False, surrogate=record)
        return Job(launch, throttle, progress, Run)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        write_session(users_path(path), {self.record.method: self.record}, overwrite)

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> list[Path]:
        """Write the draws in the format that the suffix names. Returns the files written."""
        return export_runs(users_path(path), {self.record.method: self.record}, overwrite)

    def among_others(self, further_warnings: Callable[[], list[str]]) -> "Run":
        return Run(self.record, self._target, self._method, further_warnings, self._checkpoint)

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the target, which may be any code."""
        return Run, (self.record,)

    def __repr__(self) -> str:
        chains, count, _ = self.draws.shape
        return (
            f"<Run of {self.record.method} on {self.record.target.title}: {chains} chains × "
            f"{count:,} draws, {self.evaluations:,} evaluations>"
        )

    def _repr_html_(self) -> str:
        return self._summary._repr_html_()


def _locked(array: Floats) -> Floats:
    """A view that cannot be changed, since saving and extending rely on the record."""
    view = array.view()
    view.flags.writeable = False
    return view


def _target_again(record: RunRecord) -> Target:
    if record.target.builtin:
        return target(**record.target.builtin, gradient=record.target.has_gradient)
    if record.target.fit:
        from core.formula.fit import Fit

        return Fit(record.target.fit).target()
    if record.target.model_file:
        return load_model(record.target.model_file)
    raise InputError("a file holds no code: to go on, open it with core.load(path, target=...)")
