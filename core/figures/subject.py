"""What a figure is drawn from: a run or other chains, and the reference laid over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core.arrays import Floats, Ints
from core.diagnostics.autocorrelation import iact
from core.diagnostics.columns import Columns
from core.diagnostics.draws import Periods, never_moved
from core.diagnostics.weighted import resampled
from core.errors import InputError, one_of
from core.plotdata.types import shown_history
from core.results.columns import columns_of
from core.results.labelling import relabelled
from core.results.record import History, RunRecord
from core.scaling_laws import scaling_law


@dataclass(frozen=True)
class Subject:
    draws: Floats  # (chain, draw, parameter)
    names: Sequence[str]
    labels: Mapping[str, str] = field(default_factory=dict)  # LaTeX, by name
    thin: int = 1
    warmup_draws: Floats | None = None
    warmup_thin: int = 1
    history: History | None = None
    warmup_steps: int = 0
    target_rate: float | None = None
    title: str = ""
    chosen: Sequence[str] = ()  # the parameters to show; if none, as many as fit
    weights: Floats | None = None  # (chain, draw); most figures resample the draws by them
    columns: Columns | None = None  # if none, the names alone show the arrays
    fit: Mapping[str, Any] | None = None  # a formula and its data
    width: float | None = None  # in inches; if none, each figure has its own
    periods: Periods = field(default_factory=dict)
    level: float = 0.9  # of the forest plot's intervals, and their kind
    interval: str = "equal"
    diverging: np.ndarray | None = None  # (chain, draw)
    caveat: str = ""  # of approximate draws, which every figure of them carries

    def shown(self, max_shown: int, slowest: bool = False) -> tuple[list[int], str]:
        """The columns to draw, and a caption that says so if they are not all."""
        dim = len(self.names)
        if self.chosen:
            return [list(self.names).index(name) for name in self.chosen], ""
        varies = ~never_moved(self.draws).all(axis=0) & np.isfinite(self.draws).any(axis=(0, 1))
        known = self.columns or Columns.inferred(self.names)
        wanted = varies & np.array([name not in known.pointwise for name in self.names])
        columns = np.flatnonzero(wanted) if wanted.any() else np.arange(dim)
        if len(columns) <= max_shown:
            which = "{}" if known.pointwise else "The {} that vary"
        elif slowest and self.draws.size:
            by_speed = np.argsort(-iact(self.draws[..., columns]), kind="stable")
            columns, which = np.sort(columns[by_speed[:max_shown]]), "The {} slowest"
        else:
            first, columns = columns[:max_shown], np.sort(_in_turn(columns, known)[:max_shown])
            which = "The first {}" if np.array_equal(first, columns) else "{}"
        caption = f"{which.format(len(columns))} of {dim:,} parameters"
        return columns.tolist(), caption if len(columns) < dim else ""

    def require_draws(self, kind: str) -> None:
        if self.draws.shape[1] < 2:
            raise InputError(f"there are too few draws for the {kind} plot: run for longer")


def _in_turn(columns: Ints, known: Columns) -> Ints:
    """The sampled before the derived, and an element of each array in turn, so none crowds out."""
    names = [known.names[column] for column in columns]
    left, turns = set(names), dict[str, int]()
    for members in known.members.values():
        turns |= {name: turn for turn, name in enumerate(filter(left.__contains__, members))}
    is_derived = [name not in known.sampled for name in names]
    return columns[np.lexsort(np.array([[turns.get(name, 0) for name in names], is_derived]))]


def subject_of(record: RunRecord, in_one_labelling: bool = False) -> Subject:
    draws, warmup_draws = record.draws, record.warmup_draws
    if in_one_labelling:
        draws, warmup_draws = relabelled(record, draws), relabelled(record, warmup_draws)
    return Subject(
        draws=draws,
        names=record.names,
        labels=record.target.labels,
        thin=record.thin,
        warmup_draws=warmup_draws if record.steps else None,
        warmup_thin=record.warmup_thin,
        history=shown_history(record.history, record.findings),
        warmup_steps=record.warmup_steps,
        target_rate=None
        if "moves" in record.findings
        else record.settings.get("target_rate", scaling_law(record.settings.get("proposal")).rate),
        title=f"{record.target.title}: {record.method}",
        columns=columns_of(record),
        fit=record.target.fit,
        periods=record.target.periods,
        diverging=record.diverging,
        caveat=record.caveat,
    )


EXPECTED = "reference must be true values (a dict or a sequence), an (n, d) array of draws or a run"


@dataclass(frozen=True)
class Reference:
    """Both are by name, and may leave parameters out."""

    values: dict[str, float] = field(default_factory=dict)
    draws: dict[str, Floats] = field(default_factory=dict)

    def refuse(self, kind: str) -> None:
        if self.values or self.draws:
            raise InputError(f"the {kind} plot takes no reference: use 'corner' or 'trace'")


def checked_reference(given: Any, names: Sequence[str]) -> Reference:
    """A sequence or an array covers the first parameters, so derived ones may be left out."""
    if given is None:
        return Reference()
    if isinstance(given, Mapping):
        known = {name: value for name, value in given.items() if value is not None}
        theirs = [one_of("parameter", name, names) for name in known]
        array = _numbers(list(known.values())).T
    elif hasattr(given, "names") and hasattr(given, "flat"):
        theirs, array = list(given.names), _numbers(given.flat)
        if getattr(given, "weights", None) is not None:
            array = resampled(array[None], given.weights)
        if not set(theirs) & set(names):
            raise InputError("the reference has no parameter of the same name as these draws")
    else:
        array = np.atleast_1d(_numbers(given))
        theirs = list(names[: array.shape[-1]])
        if array.shape[-1] > len(names):
            raise InputError(
                f"reference has {array.shape[-1]} values a point, and there are only "
                f"{len(names)} parameters: draws must have the shape (n, d)"
            )
    if array.ndim == 1:
        values = zip(theirs, array.tolist(), strict=True)
        return Reference(values={name: value for name, value in values if np.isfinite(value)})
    if array.size == 0:
        raise InputError("the reference holds no draws")
    return Reference(draws=dict(zip(theirs, array.reshape(-1, len(theirs)).T, strict=True)))


def _numbers(given: Any) -> Floats:
    try:
        return np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{EXPECTED}, not {given!r:.60}") from None
