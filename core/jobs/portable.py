"""A run's state as the named fields of `state_schema.py`, which outlive any tuner's classes."""

import dataclasses
import hashlib
import typing
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import cattrs
import numpy as np

from core.arrays import Bools, Floats, Ints, Words
from core.formats.session import state_schema as schema
from core.jobs.config import Config
from core.jobs.learning import Learning
from core.jobs.portable_kernel import as_table, by_name, plain_kernel, stored_kernel
from core.jobs.state import Running, RunState
from core.kernels.advance import joined
from core.kernels.moves import MOVE_NAMES
from core.kernels.state import FOLLOWED, AdaptationTrace, ChainState, RoundStatistics
from core.methods.tuner import SCRATCH_VERSION, Learned, Phase, Round, Tuner, tuner_for
from core.results.record import Plain, RunRecord
from core.results.trace import RunTrace
from core.search.bfgs import Laplace
from core.search.result import SearchReport
from core.surrogate.evaluated import Evaluated
from core.surrogate.learner import Learner

TOTALS, SWAPS, STEP_INFO = schema.TOTALS.split(), schema.SWAPS.split(), schema.STEP_INFO.split()
MOVE_SUMS = ("tried", "accepted", "log_scale")
BY_TOTAL = ("warmup_totals", "sampling_totals")
# The fields of `RunState` that are stored as they are.
AS_THEY_ARE = [key for key in schema.STATE if key not in ("sampler", "surrogate", *BY_TOTAL)]
Saved = TypeVar("Saved")
LEARNED_AGAIN = (
    "Another version began this run, so the stand-in was learned again, with all the evaluations "
    "so far, and any earlier draws were replaced."
)


def state_of(state: RunState) -> Plain:
    return {
        **{key: getattr(state, key) for key in AS_THEY_ARE},
        **{key: dict(zip(TOTALS, getattr(state, key).tolist(), strict=True)) for key in BY_TOTAL},
        "sampler": _plain_sampler(state) if isinstance(state, Running) else None,
        "surrogate": state.learning
        and vars(state.learning.evaluated)
        | {"is_sampling": state.config is not state.users_config},
    }


def scratch_of(state: RunState) -> Plain:
    scratch: Plain = {}
    if state.learning:
        learner = _converter().unstructure(state.learning.learner)
        scratch |= {"learner_version": _scratch_version(Learner), "learner": learner}
    if isinstance(state, Running):
        fields = _converter().unstructure(state.tuner)
        del fields["kernel"]
        scratch |= {"version": _scratch_version(type(state.tuner)), "tuner": fields}
    return scratch


def copied(fields: Saved) -> Saved:
    """As a file would give it back. The layout of an array changes the last bits of a product."""
    return _converter().structure(_converter().unstructure(fields), type(fields))


def restored(record: RunRecord, config: Config) -> RunState:
    """Shares no array with the record that a run would change."""
    schema.check_state(record.state, len(record.draws), len(record.target.free), len(record.names))
    if config.method.is_exact:
        return _restored(record, config)
    stored, learner = dict(record.state["surrogate"]), None
    is_sampling, evaluated = stored.pop("is_sampling"), Evaluated(**stored)
    if record.scratch.get("learner_version") == _scratch_version(Learner):
        with suppress(cattrs.BaseValidationError, LookupError, TypeError):
            learner = _converter().structure(record.scratch["learner"], Learner)
    if learner is None:
        learning = Learning(config, evaluated.where(evaluated.is_known), Learner())
        notes = [*record.state["notes"], LEARNED_AGAIN]
        new = RunState.new(config)
        return dataclasses.replace(new, learning=learning, seconds=record.seconds, notes=notes)
    learning = Learning(config, evaluated, learner)
    state = _restored(record, learning.sampling_config() if is_sampling else config)
    state.learning = learning
    return state


def _restored(record: RunRecord, config: Config) -> RunState:
    """If the scratch is another version's, a frozen kernel goes on, and a warm-up starts again."""
    stored, names = record.state, record.target.free
    kind = tuner_for(config.method, config.target)
    state = RunState(
        config=config,
        trace=RunTrace.of(record),
        seconds=record.seconds,
        warmup_totals=as_table(stored["warmup_totals"], TOTALS),
        sampling_totals=as_table(stored["sampling_totals"], TOTALS),
        **{key: stored[key] for key in AS_THEY_ARE},
    )
    if (plain := stored["sampler"]) is None:
        return state
    if record.scratch.get("version") == _scratch_version(kind):
        with suppress(cattrs.BaseValidationError, LookupError, TypeError):
            fields = record.scratch["tuner"] | {"kernel": stored_kernel(plain["kernel"], config)}
            return _running(state, _converter().structure(fields, kind), plain)
    if not plain["is_frozen"]:
        return _restarted(state, plain, record)
    learned = Learned(
        peaks=[
            Laplace(peak["centre"], peak["log_target"], peak["axes"], peak["is_maximum"])
            for peak in plain["peaks"]
        ],
        traces=[_trace(steps, plain["move_names"]) for steps in plain["earlier_traces"]],
        swaps=[as_table(swaps, SWAPS) for swaps in plain["earlier_swaps"]],
    )
    tuner = kind.frozen(
        config.method,
        learned,
        kernel=stored_kernel(plain["kernel"], config),
        names=names,
        chain_count=len(record.draws),
        phase=Phase.SAMPLING,
        warmup_steps=record.warmup_steps,
        improper=plain["improper"],
        search=SearchReport(**record.findings["search"]) if "search" in record.findings else None,
        noise_sd=record.findings.get("noise_sd", 0.0),
    )
    return _running(state, tuner, plain)


def _restarted(state: RunState, plain: Plain, record: RunRecord) -> RunState:
    """What the lost warm-up cost counts with the search that follows."""
    invalid = record.state["warmup_totals"]["invalid"] + plain["round"]["totals"]["invalid"].sum()
    note = (
        "Another version began this run, so its warm-up started again from where the chains were."
    )
    return dataclasses.replace(
        state,
        restart_from=plain["chains"]["values"][:, 0, : len(record.target.free)].copy(),
        search_evaluations=record.evaluations,
        search_invalid=state.search_invalid + int(invalid),
        warmup_totals=np.zeros(len(TOTALS)),
        notes=[*state.notes, note],
    )


def _plain_sampler(state: Running) -> Plain:
    tuner = state.tuner
    learned, (moves, swaps, totals) = tuner.learned(), state.statistics
    return {
        "is_frozen": tuner.is_sampling,
        "improper": tuner.improper,
        "chains": _plain_chains(state.chains),
        "kernel": plain_kernel(tuner.kernel),
        "move_names": list(MOVE_NAMES),
        "round": {
            "steps": state.round.steps,
            "steps_taken": state.steps_in_round,
            "stride": state.round.stride,
            "moves": {
                move: by_name(moves[:, :, i], MOVE_SUMS) for i, move in enumerate(MOVE_NAMES)
            },
            "swaps": by_name(swaps, SWAPS),
            "totals": by_name(totals, TOTALS),
            "trace": [_plain_trace(joined(state.round_traces, axis=1))]
            if state.round_traces
            else [],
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
        "earlier_traces": [_plain_trace(trace) for trace in learned.traces],
        "earlier_swaps": [by_name(swaps, SWAPS) for swaps in learned.swaps],
    }


def _running(state: RunState, tuner: Tuner, plain: Plain) -> Running:
    sums = plain["round"]
    by_move = {move: as_table(columns, MOVE_SUMS) for move, columns in sums["moves"].items()}
    moves = as_table(by_move, MOVE_NAMES, absent=0).swapaxes(2, 3).copy()
    return Running(
        **vars(state),
        tuner=tuner,
        chains=_chains(plain["chains"]),
        round=Round(sums["steps"], sums["stride"]),
        steps_in_round=sums["steps_taken"],
        statistics=RoundStatistics(
            moves, as_table(sums["swaps"], SWAPS), as_table(sums["totals"], TOTALS)
        ),
        round_traces=[_trace(steps, plain["move_names"]) for steps in sums["trace"]],
    )


def _plain_chains(chains: ChainState) -> Plain:
    return {
        "generator": chains.generator,
        "proposal_generator": chains.proposal_generator,
        "positions": chains.positions,
        "values": chains.values,
        **by_name(chains.log_targets, ("log_target", "log_reference")),
        **by_name(chains.replicas, ("replica", "from_leg")),
        "scales": by_name(chains.scales, MOVE_NAMES),
        "gain_counts": by_name(chains.gain_counts, MOVE_NAMES),
        "block_sums": chains.block_sums,
        "since_mark": by_name(chains.since_mark, TOTALS[:FOLLOWED]),
        "invalid_value": chains.invalid_value,
        "gradients": chains.gradients,
    }


def _chains(plain: Plain) -> ChainState:
    return ChainState(
        generator=plain["generator"].copy(),
        proposal_generator=plain["proposal_generator"].copy(),
        positions=plain["positions"].copy(),
        values=plain["values"].copy(),
        log_targets=as_table(plain, ("log_target", "log_reference")),
        replicas=as_table(plain, ("replica", "from_leg")),
        scales=as_table(plain["scales"], MOVE_NAMES, absent=1),
        gain_counts=as_table(plain["gain_counts"], MOVE_NAMES, absent=0),
        block_sums=plain["block_sums"].copy(),
        since_mark=as_table(plain["since_mark"], TOTALS[:FOLLOWED]),
        invalid_value=plain["invalid_value"].copy(),
        gradients=plain["gradients"].copy(),
    )


def _plain_trace(trace: AdaptationTrace) -> Plain:
    points = {"positions": trace.positions, "candidates": trace.candidates}
    return points | {"gradients": trace.gradients} | by_name(trace.info, STEP_INFO)


def _trace(plain: Plain, move_names: list[str]) -> AdaptationTrace:
    codes = np.array(
        [MOVE_NAMES.index(name) if name in MOVE_NAMES else -1.0 for name in move_names]
    )
    info = as_table(plain | {"move": codes[plain["move"].astype(int)]}, STEP_INFO)
    return AdaptationTrace(plain["positions"], plain["candidates"], info, plain["gradients"])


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
    layout = f"{MOVE_NAMES} {_layout(kind)}"
    return f"{SCRATCH_VERSION}-{hashlib.sha256(layout.encode()).hexdigest()[:12]}"


def _layout(kind: Any) -> str:
    if dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
        hints = typing.get_type_hints(kind)
        return f"({' '.join(name + _layout(hint) for name, hint in hints.items())})"
    return "".join(map(_layout, typing.get_args(kind)))
