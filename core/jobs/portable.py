"""A run's state as the named fields of `formats/schema.py`, which outlive any tuner's classes."""

import dataclasses
import hashlib
import typing
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import cattrs
import numpy as np

from core.arrays import Bools, Floats, Ints, Words
from core.formats.session import schema
from core.jobs.state import Course
from core.kernels.constraints import Constraints
from core.kernels.loop import joined
from core.kernels.state import (
    FOLLOWED,
    MOVES,
    ROUND_TRIPS,
    AdaptationTrace,
    ChainState,
    Kernel,
    RoundStatistics,
)
from core.methods.settings import Method
from core.methods.tuner import SCRATCH_VERSION, Learned, Round, Tuner, tuner_for
from core.proposal.marginals import Marginals
from core.proposal.mixture import Mixture
from core.proposal.transport import Maps
from core.results.record import Plain, RunRecord
from core.search.bfgs import Laplace
from core.shapes import PROPOSALS

TOTALS, SWAPS, STEP_INFO = schema.TOTALS.split(), schema.SWAPS.split(), schema.STEP_INFO.split()
MOVE_SUMS = ("tried", "accepted", "log_scale")
TRANSFORMS = ("identity", "log above", "log below", "logit")
# The fields of `Course` that are stored as they are.
AS_THEY_ARE = [key for key in schema.STATE if key != "sampler" and not key.endswith("_totals")]


def state_of(course: Course, tuner: Tuner | None) -> Plain:
    return {key: getattr(course, key) for key in AS_THEY_ARE} | {
        "warmup_totals": dict(zip(TOTALS, course.warmup_totals.tolist(), strict=True)),
        "sampling_totals": dict(zip(TOTALS, course.kept_totals.tolist(), strict=True)),
        "sampler": tuner and _plain_sampler(course, tuner),
    }


def scratch_of(tuner: Tuner | None) -> Plain:
    if tuner is None:
        return {}
    fields = _converter().unstructure(tuner)
    del fields["kernel"]
    return {"version": _scratch_version(type(tuner)), "tuner": fields}


def restored(record: RunRecord, method: Method) -> tuple[Course, Tuner | None]:
    """Shares no array with the record that a run would change.

    If the scratch is another version's, a frozen kernel goes on, and a warm-up starts again.
    """
    state, names = record.state, record.target.free
    schema.check_state(state, len(record.draws), len(names), len(record.names))
    course = Course(
        seconds=record.seconds,
        warmup_totals=_table(state["warmup_totals"], TOTALS),
        kept_totals=_table(state["sampling_totals"], TOTALS),
        **{key: state[key] for key in AS_THEY_ARE},
    )
    if (plain := state["sampler"]) is None:
        return course, None
    kind = tuner_for(method)
    if record.scratch.get("version") == _scratch_version(kind):
        with suppress(cattrs.BaseValidationError, LookupError, TypeError):
            fields = record.scratch["tuner"] | {"kernel": _kernel(plain["kernel"])}
            tuner = _converter().structure(fields, kind)
            return _with_round(course, plain), tuner
    if not plain["is_frozen"]:
        return _restarted(course, plain, record), None
    learned = Learned(
        peaks=[
            Laplace(peak["centre"], peak["log_target"], peak["axes"], peak["is_maximum"])
            for peak in plain["peaks"]
        ],
        traces=[_trail(steps, plain["move_names"]) for steps in plain["earlier_traces"]],
        swaps=[_table(swaps, SWAPS) for swaps in plain["earlier_swaps"]],
        round_trips=course.kept_totals[ROUND_TRIPS],
    )
    tuner = kind.frozen(
        method,
        learned,
        kernel=_kernel(plain["kernel"]),
        names=names,
        chain_count=len(record.draws),
        settled=True,
        warmup_steps=record.warmup_steps,
        improper=plain["improper"],
    )
    return _with_round(course, plain), tuner


def _restarted(course: Course, plain: Plain, record: RunRecord) -> Course:
    """What the lost warm-up cost counts with the search that follows."""
    invalid = record.state["warmup_totals"]["invalid"] + plain["round"]["totals"]["invalid"].sum()
    note = (
        "Another version began this run, so its warm-up started again from where the chains were."
    )
    return dataclasses.replace(
        course,
        restart_from=plain["chains"]["values"][:, 0, : len(record.target.free)].copy(),
        search_evaluations=record.evaluations,
        search_invalid=course.search_invalid + int(invalid),
        warmup_totals=np.zeros(len(TOTALS)),
        notes=[*course.notes, note],
    )


def _plain_sampler(course: Course, tuner: Tuner) -> Plain:
    assert course.chains
    assert course.statistics
    learned, (moves, swaps, totals) = tuner.learned(), course.statistics
    return {
        "is_frozen": tuner.settled,
        "improper": tuner.improper,
        "chains": _plain_chains(course.chains),
        "kernel": _plain_kernel(tuner.kernel),
        "move_names": list(MOVES),
        "round": {
            "steps": course.round.steps,
            "steps_taken": course.steps_in_round,
            "stride": course.round.stride,
            "moves": {move: _columns(moves[:, :, i], MOVE_SUMS) for i, move in enumerate(MOVES)},
            "swaps": _columns(swaps, SWAPS),
            "totals": _columns(totals, TOTALS),
            "trace": [_plain_trail(joined(course.traces, axis=1))] if course.traces else [],
        },
        "peaks": [
            {
                "centre": p.centre,
                "axes": p.axes,
                "log_target": p.log_target,
                "is_maximum": bool(p.is_maximum),
            }
            for p in learned.peaks
        ],
        "earlier_traces": [_plain_trail(trace) for trace in learned.traces],
        "earlier_swaps": [_columns(swaps, SWAPS) for swaps in learned.swaps],
    }


def _with_round(course: Course, plain: Plain) -> Course:
    sums = plain["round"]
    by_move = {move: _table(columns, MOVE_SUMS) for move, columns in sums["moves"].items()}
    moves = _table(by_move, MOVES, absent=0).swapaxes(2, 3).copy()
    return dataclasses.replace(
        course,
        chains=_chains(plain["chains"]),
        round=Round(sums["steps"], sums["stride"]),
        steps_in_round=sums["steps_taken"],
        statistics=RoundStatistics(
            moves, _table(sums["swaps"], SWAPS), _table(sums["totals"], TOTALS)
        ),
        traces=[_trail(steps, plain["move_names"]) for steps in sums["trace"]],
    )


def _plain_chains(chains: ChainState) -> Plain:
    return {
        "generator": chains.generator,
        "proposal_generator": chains.proposal_generator,
        "positions": chains.positions,
        "values": chains.values,
        **_columns(chains.log_targets, ("log_target", "log_reference")),
        **_columns(chains.replicas, ("replica", "last_end")),
        "scales": _columns(chains.scales, MOVES),
        "gain_counts": _columns(chains.gain_counts, MOVES),
        "block_sums": chains.block_sums,
        "since_mark": _columns(chains.since_mark, TOTALS[:FOLLOWED]),
        "invalid_value": chains.invalid_value,
    }


def _chains(plain: Plain) -> ChainState:
    return ChainState(
        generator=plain["generator"].copy(),
        proposal_generator=plain["proposal_generator"].copy(),
        positions=plain["positions"].copy(),
        values=plain["values"].copy(),
        log_targets=_table(plain, ("log_target", "log_reference")),
        replicas=_table(plain, ("replica", "last_end")),
        scales=_table(plain["scales"], MOVES, absent=1),
        gain_counts=_table(plain["gain_counts"], MOVES, absent=0),
        block_sums=plain["block_sums"].copy(),
        since_mark=_table(plain["since_mark"], TOTALS[:FOLLOWED]),
        invalid_value=plain["invalid_value"].copy(),
    )


def _plain_kernel(kernel: Kernel) -> Plain:
    constraints, mixture = kernel.constraints, kernel.mixture
    return {
        "constraints": {
            key: getattr(constraints, key) for key in ("lower", "upper", "origins", "periods")
        }
        | {"transforms": [TRANSFORMS[code] for code in constraints.kinds]},
        "betas": kernel.betas,
        "bridge_offsets": kernel.bridge_offsets,
        "probabilities": _columns(kernel.probabilities, MOVES),
        "target_rates": dict(zip(MOVES, kernel.target_rates.tolist(), strict=True)),
        "max_scales": dict(zip(MOVES, kernel.max_scales.tolist(), strict=True)),
        "walk_factors": kernel.factors,
        "walk_shape": PROPOSALS[kernel.shape],
        "marginals": kernel.marginals._asdict(),
        "maps": mixture.maps._asdict(),
        "mixture": {key: array for key, array in mixture._asdict().items() if key != "maps"},
        "reference_weight": kernel.reference_weight,
    }


def _kernel(plain: Plain) -> Kernel:
    if unknown := [k for k, v in plain["probabilities"].items() if k not in MOVES and v.any()]:
        raise ValueError(f"it uses the unknown move {unknown[0]!r}")
    ranges = dict(plain["constraints"])
    kinds = np.array([TRANSFORMS.index(name) for name in ranges.pop("transforms")], dtype=np.int64)
    is_plain = np.isinf([ranges["lower"], ranges["upper"]]).all() and not ranges["periods"].any()
    return Kernel(
        constraints=Constraints(kinds=kinds, is_plain=bool(is_plain), **ranges),
        betas=plain["betas"],
        bridge_offsets=plain["bridge_offsets"],
        probabilities=_table(plain["probabilities"], MOVES, absent=0),
        target_rates=_table(plain["target_rates"], MOVES, absent=0),
        max_scales=_table(plain["max_scales"], MOVES, absent=1),
        factors=plain["walk_factors"],
        shape=PROPOSALS.index(plain["walk_shape"]),
        marginals=Marginals(**plain["marginals"]),
        mixture=Mixture(Maps(**plain["maps"]), **plain["mixture"]),
        reference_weight=float(plain["reference_weight"]),
    )


def _plain_trail(trace: AdaptationTrace) -> Plain:
    points = {"positions": trace.positions, "candidates": trace.candidates}
    return points | _columns(trace.notes, STEP_INFO)


def _trail(plain: Plain, move_names: list[str]) -> AdaptationTrace:
    codes = np.array([MOVES.index(name) if name in MOVES else -1.0 for name in move_names])
    info = _table(plain | {"move": codes[plain["move"].astype(int)]}, STEP_INFO)
    return AdaptationTrace(plain["positions"], plain["candidates"], info)


def _columns(table: np.ndarray, names: Sequence[str]) -> Plain:
    return dict(zip(names, np.moveaxis(table, -1, 0), strict=True))


def _table(columns: Plain, names: Sequence[str], absent: float = np.nan) -> np.ndarray:
    """The inverse of `_columns`. A move that the file does not know gets `absent`."""
    found = np.broadcast_arrays(*(columns.get(name, float(absent)) for name in names))
    return np.ascontiguousarray(np.stack(found, axis=-1))


@cache
def _converter() -> cattrs.Converter:
    def is_array(kind: Any) -> bool:
        return any(kind == array for array in (Floats, Ints, Bools, Words))

    converter = cattrs.Converter()
    converter.register_unstructure_hook_func(is_array, lambda array: array)
    converter.register_structure_hook_func(is_array, lambda array, _: np.array(array, order="C"))
    return converter


@cache
def _scratch_version(kind: type) -> str:
    """It changes by itself with any field's name or place, and with the list of moves."""
    layout = f"{MOVES} {_layout(kind)}"
    return f"{SCRATCH_VERSION}-{hashlib.sha256(layout.encode()).hexdigest()[:12]}"


def _layout(kind: Any) -> str:
    if dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
        hints = typing.get_type_hints(kind)
        return f"({' '.join(name + _layout(hint) for name, hint in hints.items())})"
    return "".join(map(_layout, typing.get_args(kind)))
