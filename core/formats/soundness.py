"""Whether a record from a file hangs together. A checksum shows only that it is as written."""

from collections.abc import Mapping
from functools import singledispatch
from inspect import signature
from typing import Any

import numpy as np

from core.errors import number_between, one_of, whole_number
from core.methods.settings import METHODS, Fixed
from core.results.judging import family_of
from core.results.record import Estimate, RunRecord, TargetRecord
from core.results.replicates import ReplicatesRecord
from core.results.sweep import SweepRecord

MOST_COUNT = 2**62


class Axes:
    """Checks arrays, whose axes of one name must have one length."""

    def __init__(self, **lengths: int) -> None:
        self._lengths = lengths

    def check(self, arrays: Mapping[str, Any], names: str, axes: str, kind: str = "f") -> None:
        for name in names.split():
            array, wanted = arrays[name], axes.split()
            if not (
                isinstance(array, np.ndarray)
                and (array.dtype.kind, array.ndim) == (kind, len(wanted))
                and array.shape == tuple(map(self._lengths.setdefault, wanted, array.shape))
            ):
                raise ValueError(f"{name} is not an array by ({', '.join(wanted)})")


@singledispatch
def check_sound(record: Any) -> None:
    """Raise if the record could not be shown. A kind with no check of its own passes."""


@check_sound.register
def _check_run(record: RunRecord) -> None:
    fields, axes = vars(record), _axes_of(record.target, record.names)
    axes.check(fields, "draws", "chain draw parameter")
    axes.check(fields, "log_density", "chain draw")
    axes.check(fields, "warmup_draws", "chain warm-up parameter")
    axes.check(fields, "warmup_log_density", "chain warm-up")
    axes.check(fields, "iact", "parameter")
    axes.check(vars(record.history), "steps evaluations acceptance_rate scale esjd", "entry")
    _check_counts(fields, "thin warmup_thin", least=1)
    _check_counts(fields, "steps warmup_steps evaluations")
    whole_number("seed", record.plan["seed"], 0)
    if record.settings.get("proposal") != "custom":
        METHODS[one_of("method", record.method, METHODS)](**record.settings)
    # Only its keys, since a hopeless run may have tuned it to nonsense.
    signature(Fixed).bind(**record.findings.get("proposal", {}))
    if evidence := record.findings.get("log_evidence"):
        Estimate(**{key: float(value) for key, value in evidence.items()})
    tracks = record.state["tracks"]
    axes.check(tracks, "means", "chain block value")
    axes.check(tracks, "warmup_means", "chain warm-up-block value")
    axes.check(tracks, "recent", "chain step value")
    axes.check(tracks, "proposed", "candidate free")
    axes.check(tracks, "replicas", "swap rung", kind="i")
    axes.check(tracks, "marks", "mark total")
    _check_counts(tracks, "thin", least=1)


@check_sound.register
def _check_sweep(record: SweepRecord) -> None:
    fields, axes = vars(record), _axes_of(record.target, record.target.free)
    axes.check(fields, "scales acceptance_rates acceptance_errors", "scale")
    axes.check(fields, "esjd esjd_errors iact iact_errors", "scale")
    axes.check(fields, "starts", "start free")
    axes.check(fields, "acceptance_by_start esjd_by_start", "start scale")
    axes.check(vars(record.fit), "x y", "fitted")
    axes.check(vars(record.limit), "x y", "limiting")
    _check_counts(fields, "steps evaluations")


@check_sound.register
def _check_replicates(record: ReplicatesRecord) -> None:
    fields, axes = vars(record), _axes_of(record.target, record.names)
    axes.check(fields, "means", "chain parameter")
    axes.check(fields, "mean variance iact observed_variance exact_mean", "parameter")
    _check_counts(fields, "draws", least=1)
    _check_counts(fields, "warmup_steps evaluations")


def _axes_of(target: TargetRecord, names: list[str]) -> Axes:
    dim, family = len(target.free), family_of(target)
    if not dim or names[:dim] != target.free or (family and family.dim != dim):
        raise ValueError("its parameters are not those of its target")
    axes = Axes(free=dim, parameter=len(names), value=len(names) + 1)
    axes.check(vars(target), "lower upper", "free")
    for name, (low, high) in target.periods.items():
        number_between(f"the period of {name}", high - low)
    return axes


def _check_counts(fields: Mapping[str, Any], names: str, least: int = 0) -> None:
    for name in names.split():
        whole_number(name, fields[name], least, MOST_COUNT)
