"""Brings a stored record up to today's format, as plain data. It uses no class that may change."""

from contextlib import suppress
from typing import Any

import numpy as np

from core.formats.session.schema import FORMAT

Plain = dict[str, Any]


def migrated(kind: str, record: Plain, version: int) -> Plain:
    for older in range(version, FORMAT):
        record = STEPS[older](kind, record)
    return record


# Format 1 held the sampler's tuples as lists, and its tables with unnamed columns.

MOVES = "walk independent crank leap marginal reference custom"
TOTALS = "evaluations accepted squared_jump invalid round_trips"
SWAPS = "tried rejection bridge_up bridge_down"
STEP_INFO = "log_target candidate_log_target acceptance_probability move"
MAPS = (
    "orders centres whitenings first_columns log_determinants first_terms terms coefficients hinges"
)
TRANSFORMS = ("identity", "log above", "log below", "logit")
SHAPES = ("normal", "laplace", "uniform", "student-t", "bactrian", "log-normal")
MAX_POINTS = 200


def _from_format_1(kind: str, record: Plain) -> Plain:
    added: Plain = {"fingerprint": "", "shapes": {}, "fixed": {}, "fit": None}
    added |= {"integers": [], "simplexes": [], "orderings": [], "has_gradient": False}
    added |= {"dims": {}, "coords": {}}
    record = record | {"target": added | record["target"]}
    if kind != "run":
        return record
    tracks, state = record["state"]["tracks"], {}
    # Results open even if the state cannot be read. Going on is then refused.
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        state = _state(record["state"]["course"], record["state"]["tuner"], len(record["names"]))
    trace = {key: tracks[key] for key in ("thin", "recent", "replicas", "marks")} | {
        "block_means": tracks["means"],
        "warmup_block_means": tracks["warmup_means"],
        "candidates": tracks["proposed"],
        "divergences": np.empty((0, 2), np.int64),
    }
    # The note on the evidence is now made from the findings, with what it means.
    notes = [note for note in record["notes"] if not note.startswith("Log evidence ")]
    changed = {"warnings": record.pop("doubts"), "notes": notes, "trace": trace, "state": state}
    return {"legs": [], "scratch": {}} | record | changed


def _state(course: Plain, tuner: Plain | None, parameters: int) -> Plain:
    same = "attempts search_evaluations search_invalid expected_steps is_noisy derived"
    finite = course["witnesses"]
    finite = np.empty((0, parameters + 1)) if finite is None else finite
    refused = finite[:0]
    if tuner:
        proposed = _evaluated_candidates(course, tuner)
        refused = proposed[proposed[:, -1] == -np.inf][-MAX_POINTS:]
        # Worked out from the chains' coordinates, the values are exact only to rounding.
        if course["is_noisy"]:
            finite = np.vstack([finite, proposed[np.isfinite(proposed[:, -1])][-MAX_POINTS:]])
    # Its search kept values without their points, and they may not be replayed at others.
    is_searching = bool(len(course["search_levels"]))
    return {key: course[key] for key in [*same.split(), "arithmetic_error", "invalid_value"]} | {
        "next_check": course["next_look"],
        "min_capacity": 0,
        "derived_shapes": {},
        "warmup_totals": _named(course["warmup_totals"].tolist(), TOTALS),
        "sampling_totals": _named(course["kept_totals"].tolist(), TOTALS),
        "is_delivered": False,
        "notes": ["Another version began this run, so its search started again."] * is_searching,
        "density_warnings": course["warnings"],
        "finite_points": finite,
        "refused_points": refused,
        "search_digests": np.empty(0, np.uint64),
        "search_values": np.empty(0),
        "restart_from": None,
        "guide": None,
        "surrogate": None,
        "sampler": tuner and _sampler(course, tuner),
    }


def _sampler(course: Plain, tuner: Plain) -> Plain:
    (steps, stride), (moves, swaps, totals) = course["round"], course["tallies"]
    traces = _earlier_traces(tuner) if tuner["settled"] else []
    if "kept_rounds" in tuner:  # auto's list begins with rounds of warm-up
        traces = traces[len(traces) - tuner["kept_rounds"] :]
    peaks = (tuner.get("repertoire") or tuner.get("reference") or {}).get("peaks", [])
    by_move = _columns(moves.swapaxes(2, 3), MOVES)
    # Round trips were a total, and are now counted at a leg's first pair of rungs.
    trips = np.zeros(swaps.shape[:2])
    trips[:, 0] = totals[:, 4]
    trips[0, 0] += course["kept_totals"][4]
    return {
        "is_frozen": tuner["settled"],
        "improper": tuner["hopeless"],
        "chains": _chains(*course["chains"]),
        "kernel": _kernel(*tuner["kernel"]),
        "move_names": MOVES.split(),
        "round": {
            # A round that keeps no trace may have no end.
            "steps": steps if stride < steps else course["steps_in_round"],
            "steps_taken": course["steps_in_round"],
            "stride": stride,
            "moves": {k: _columns(v, "tried accepted log_scale") for k, v in by_move.items()},
            "swaps": _columns(swaps, SWAPS) | {"round_trips": trips},
            "totals": _columns(totals, TOTALS),
            "trace": [_steps(*trace) for trace in course["trails"]],
        },
        "peaks": [
            {
                "centre": peak["centre"],
                "axes": peak["axes"],
                "log_target": peak["level"],
                "is_maximum": peak["is_top"],
            }
            for peak in peaks
        ],
        "earlier_traces": [_steps(*trace) for trace in traces],
        "earlier_swaps": [
            _columns(swaps, SWAPS) | {"round_trips": 0 * trips}
            for swaps in tuner.get("kept_pairs", [])
        ],
    }


def _chains(*arrays: np.ndarray) -> Plain:
    chains = _named(arrays[:4], "generator proposal_generator positions values")
    levels, scales, gain_counts, replicas, block_sums, since_mark, invalid_value = arrays[4:]
    return chains | {
        **_columns(levels, "log_target log_reference"),
        "replica": replicas[..., 0],
        "from_leg": replicas[..., 1] % 2,  # 2 meant that it came from the target
        "scales": _columns(scales, MOVES),
        "gain_counts": _columns(gain_counts, MOVES),
        "block_sums": block_sums,
        "since_mark": _columns(since_mark, "evaluations accepted squared_jump"),
        "invalid_value": invalid_value,
        "gradients": np.empty((len(levels), 0)),
    }


def _kernel(space: Any, betas: Any, chances: Any, factors: Any, shape: int, *rest: Any) -> Plain:
    # The earliest files have no reference weight.
    target_rates, max_scales, marginals, (maps, *layers), *weight, offsets = rest
    return {
        "constraints": _named(space[1:5], "lower upper origins periods")
        | {"transforms": [TRANSFORMS[code] for code in space[0]], "tables": None},
        "betas": betas,
        "bridge_offsets": offsets,
        "probabilities": _columns(chances, MOVES),
        "target_rates": _named(target_rates.tolist(), MOVES),
        "max_scales": _named(max_scales.tolist(), MOVES),
        "walk_factors": factors,
        "walk_shape": SHAPES[shape],
        "marginals": _named(marginals, "centres widths cumulative log_heights"),
        # The earliest files have no hinges.
        "maps": _named([*maps, np.empty((0, 0, 2, 2))][:9], MAPS),
        "mixture": _named(layers, "weights dofs widths log_factors"),
        "reference_weight": sum(weight, 0.0),
        "fixed_rungs": 0,
        "dynamics": None,
        "fixed_reference": _named(np.empty((2, 0)), "centres widths")
        | _named(np.empty((2, 0, 0)), "cumulative log_heights"),
        "symmetry": {"orders": np.empty((0, 0), np.int64)}
        | _named(np.empty((2, 0, 0)), "signs offsets")
        | _named(np.empty((5, 0)), "centre scales lower upper periods"),
    }


def _earlier_traces(tuner: Plain) -> list[Any]:
    return [tuner["last_trail"]] if tuner.get("last_trail") else tuner.get("trails", [])


def _steps(positions: np.ndarray, candidates: np.ndarray, info: np.ndarray) -> Plain:
    points = {"positions": positions, "candidates": candidates, "gradients": candidates[..., :0]}
    return points | _columns(info, STEP_INFO)


def _evaluated_candidates(course: Plain, tuner: Plain) -> np.ndarray:
    """Rows of a point and its log density, from the traces. Format 1 kept no other proposals."""
    codes, lower, upper, origins, periods, _ = tuner["kernel"][0]
    traces = [*_earlier_traces(tuner), *course["trails"]]
    y = np.vstack([np.empty((0, len(codes))), *(t[1].reshape(-1, len(codes)) for t in traces)])
    _, log_target, _, move = np.vstack([np.empty((0, 4)), *(t[2].reshape(-1, 4) for t in traces)]).T
    with np.errstate(all="ignore"):
        above, below = lower + np.exp(y), upper - np.exp(-y)
        x = np.choose(codes, [y, above, below, lower + (upper - lower) / (1 + np.exp(-y))])
        logit_slope = np.log((x - lower) * (upper - x) / (upper - lower))
        log_density = log_target - np.choose(codes, [0 * y, y, -y, logit_slope]).sum(axis=1)
        # Only walks and independent proposals were sure to be evaluated, and only within bounds.
        was_evaluated = (move <= 1) & np.all((lower < x) & (x < upper), axis=1)
        x = np.where(periods > 0, origins + (x - origins) % periods, x)
    totals = course["warmup_totals"] + course["kept_totals"] + course["tallies"][2].sum(axis=0)
    if totals[3]:  # NaN was written as −inf, and may have been a passing failure
        was_evaluated &= log_target > -np.inf
    return np.column_stack([x, log_density])[was_evaluated]


def _named(items: Any, names: str) -> Plain:
    return dict(zip(names.split(), items, strict=True))


def _columns(table: np.ndarray, names: str) -> Plain:
    return _named(np.moveaxis(table, -1, 0), names)


STEPS = {1: _from_format_1}
