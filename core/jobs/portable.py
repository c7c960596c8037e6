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
from core.jobs.config import Config
from core.jobs.state import Running, RunState
from core.kernels.advance import joined
from core.kernels.constraints import keep_bounds
from core.kernels.integer_tables import stored_tables
from core.kernels.moves import MOVE_NAMES
from core.kernels.state import FOLLOWED, AdaptationTrace, ChainState, Kernel, RoundStatistics
from core.kernels.symmetry import Symmetry
from core.methods.tuner import SCRATCH_VERSION, Learned, Phase, Round, Tuner, tuner_for
from core.proposal.marginals import Marginals
from core.proposal.mixture import Mixture
from core.proposal.transport import Maps
from core.results.record import Plain, RunRecord
from core.results.trace import RunTrace
from core.search.bfgs import Laplace
from core.search.result import SearchReport
from core.shapes import PROPOSALS

TOTALS, SWAPS, STEP_INFO = schema.TOTALS.split(), schema.SWAPS.split(), schema.STEP_INFO.split()
MOVE_SUMS = ("tried", "accepted", "log_scale")
TRANSFORMS = ("identity", "log above", "log below", "logit")
BY_TOTAL = ("warmup_totals", "sampling_totals")
# The fields of `RunState` that are stored as they are.
AS_THEY_ARE = [key for key in schema.STATE if key not in ("sampler", *BY_TOTAL)]


def state_of(state: RunState) -> Plain:
    return {
        **{key: getattr(state, key) for key in AS_THEY_ARE},
        **{key: dict(zip(TOTALS, getattr(state, key).tolist(), strict=True)) for key in BY_TOTAL},
        "sampler": _plain_sampler(state) if isinstance(state, Running) else None,
    }


def scratch_of(state: RunState) -> Plain:
    if not isinstance(state, Running):
        return {}
    fields = _converter().unstructure(state.tuner)
    del fields["kernel"]
    return {"version": _scratch_version(type(state.tuner)), "tuner": fields}


def restored(record: RunRecord, config: Config) -> RunState:
    """Shares no array with the record that a run would change.

    If the scratch is another version's, a frozen kernel goes on, and a warm-up starts again.
    """
    stored, names, kind = record.state, record.target.free, tuner_for(config.method)
    schema.check_state(stored, len(record.draws), len(names), len(record.names))
    state = RunState(
        config=config,
        trace=RunTrace.of(record),
        seconds=record.seconds,
        warmup_totals=_table(stored["warmup_totals"], TOTALS),
        sampling_totals=_table(stored["sampling_totals"], TOTALS),
        **{key: stored[key] for key in AS_THEY_ARE},
    )
    if (plain := stored["sampler"]) is None:
        return state
    if record.scratch.get("version") == _scratch_version(kind):
        with suppress(cattrs.BaseValidationError, LookupError, TypeError):
            fields = record.scratch["tuner"] | {"kernel": _kernel(plain["kernel"], config)}
            return _running(state, _converter().structure(fields, kind), plain)
    if not plain["is_frozen"]:
        return _restarted(state, plain, record)
    learned = Learned(
        peaks=[
            Laplace(peak["centre"], peak["log_target"], peak["axes"], peak["is_maximum"])
            for peak in plain["peaks"]
        ],
        traces=[_trace(steps, plain["move_names"]) for steps in plain["earlier_traces"]],
        swaps=[_table(swaps, SWAPS) for swaps in plain["earlier_swaps"]],
    )
    tuner = kind.frozen(
        config.method,
        learned,
        kernel=_kernel(plain["kernel"], config),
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
        "kernel": _plain_kernel(tuner.kernel),
        "move_names": list(MOVE_NAMES),
        "round": {
            "steps": state.round.steps,
            "steps_taken": state.steps_in_round,
            "stride": state.round.stride,
            "moves": {
                move: _columns(moves[:, :, i], MOVE_SUMS) for i, move in enumerate(MOVE_NAMES)
            },
            "swaps": _columns(swaps, SWAPS),
            "totals": _columns(totals, TOTALS),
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
        "earlier_swaps": [_columns(swaps, SWAPS) for swaps in learned.swaps],
    }


def _running(state: RunState, tuner: Tuner, plain: Plain) -> Running:
    sums = plain["round"]
    by_move = {move: _table(columns, MOVE_SUMS) for move, columns in sums["moves"].items()}
    moves = _table(by_move, MOVE_NAMES, absent=0).swapaxes(2, 3).copy()
    return Running(
        **vars(state),
        tuner=tuner,
        chains=_chains(plain["chains"]),
        round=Round(sums["steps"], sums["stride"]),
        steps_in_round=sums["steps_taken"],
        statistics=RoundStatistics(
            moves, _table(sums["swaps"], SWAPS), _table(sums["totals"], TOTALS)
        ),
        round_traces=[_trace(steps, plain["move_names"]) for steps in sums["trace"]],
    )


def _plain_chains(chains: ChainState) -> Plain:
    return {
        "generator": chains.generator,
        "proposal_generator": chains.proposal_generator,
        "positions": chains.positions,
        "values": chains.values,
        **_columns(chains.log_targets, ("log_target", "log_reference")),
        **_columns(chains.replicas, ("replica", "from_leg")),
        "scales": _columns(chains.scales, MOVE_NAMES),
        "gain_counts": _columns(chains.gain_counts, MOVE_NAMES),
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
        replicas=_table(plain, ("replica", "from_leg")),
        scales=_table(plain["scales"], MOVE_NAMES, absent=1),
        gain_counts=_table(plain["gain_counts"], MOVE_NAMES, absent=0),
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
        | {"transforms": [TRANSFORMS[code] for code in constraints.kinds]}
        | {"tables": constraints.tables._asdict() if len(constraints.tables.firsts) else None},
        "betas": kernel.betas,
        "bridge_offsets": kernel.bridge_offsets,
        "probabilities": _columns(kernel.probabilities, MOVE_NAMES),
        "target_rates": dict(zip(MOVE_NAMES, kernel.target_rates.tolist(), strict=True)),
        "max_scales": dict(zip(MOVE_NAMES, kernel.max_scales.tolist(), strict=True)),
        "walk_factors": kernel.factors,
        "walk_shape": PROPOSALS[kernel.shape],
        "marginals": kernel.marginals._asdict(),
        "maps": mixture.maps._asdict(),
        "mixture": {key: array for key, array in mixture._asdict().items() if key != "maps"},
        "reference_weight": kernel.reference_weight,
        "symmetry": kernel.symmetry._asdict(),
        "fixed_rungs": kernel.fixed_rungs,
        "fixed_reference": kernel.fixed_reference._asdict(),
    }


def _kernel(plain: Plain, config: Config) -> Kernel:
    if unknown := [k for k, v in plain["probabilities"].items() if k not in MOVE_NAMES and v.any()]:
        raise ValueError(f"it uses the unknown move {unknown[0]!r}")
    ranges = dict(plain["constraints"])
    kinds = np.array([TRANSFORMS.index(name) for name in ranges.pop("transforms")], dtype=np.int64)
    ranges["tables"] = stored_tables(ranges["tables"], config.target.parameters.integer)
    return Kernel(
        constraints=keep_bounds(config.target.parameters)._replace(kinds=kinds, **ranges),
        betas=plain["betas"],
        bridge_offsets=plain["bridge_offsets"],
        probabilities=_table(plain["probabilities"], MOVE_NAMES, absent=0),
        target_rates=_table(plain["target_rates"], MOVE_NAMES, absent=0),
        max_scales=_table(plain["max_scales"], MOVE_NAMES, absent=1),
        factors=plain["walk_factors"],
        shape=PROPOSALS.index(plain["walk_shape"]),
        marginals=Marginals(**plain["marginals"]),
        mixture=Mixture(Maps(**plain["maps"]), **plain["mixture"]),
        reference_weight=float(plain["reference_weight"]),
        symmetry=Symmetry(**plain["symmetry"]),
        fixed_rungs=plain["fixed_rungs"],
        fixed_reference=Marginals(**plain["fixed_reference"]),
    )


def _plain_trace(trace: AdaptationTrace) -> Plain:
    points = {"positions": trace.positions, "candidates": trace.candidates}
    return points | _columns(trace.info, STEP_INFO)


def _trace(plain: Plain, move_names: list[str]) -> AdaptationTrace:
    codes = np.array(
        [MOVE_NAMES.index(name) if name in MOVE_NAMES else -1.0 for name in move_names]
    )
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
    layout = f"{MOVE_NAMES} {_layout(kind)}"
    return f"{SCRATCH_VERSION}-{hashlib.sha256(layout.encode()).hexdigest()[:12]}"


def _layout(kind: Any) -> str:
    if dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
        hints = typing.get_type_hints(kind)
        return f"({' '.join(name + _layout(hint) for name, hint in hints.items())})"
    return "".join(map(_layout, typing.get_args(kind)))
