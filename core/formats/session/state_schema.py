"""The fields of a run's portable `state`. What is kept for each move is keyed by its name.

A change here needs a higher `FORMAT`, and a step in `migrations.py`.
"""

from typing import Any

import numpy as np

from core.errors import whole_number
from core.formats.session.fields import Array, ByName, Count, OrNone, check_fields, each
from core.formats.session.schema import SYMMETRY, axis_lengths, check_symmetry


def _tables(axis: str) -> dict[str, Any]:
    return each("centres widths", Array(axis)) | each("cumulative log_heights", Array(f"{axis} _"))


TOTALS = "evaluations accepted squared_jump invalid"
SWAPS = "tried rejection bridge_up bridge_down round_trips"
STEP_INFO = "log_target candidate_log_target acceptance_probability move"

_SWAPS = each(SWAPS, Array("chain rung"))
_STEPS = {
    "positions": Array("chain _ _ free"),
    "candidates": Array("chain _ free"),
    "gradients": Array("chain _ _"),
    **each(STEP_INFO, Array("chain _")),
}
CHAINS = {
    **each("generator proposal_generator", Array("chain four", "u")),
    "positions": Array("chain rung free"),
    "values": Array("chain rung value"),
    **each("log_target log_reference", Array("chain rung")),
    **each("scales gain_counts", ByName(Array("chain rung"))),
    **each("replica from_leg", Array("chain rung", "i")),
    "block_sums": Array("chain value"),
    "since_mark": each("evaluations accepted squared_jump", Array("chain")),
    "invalid_value": Array("chain free"),
    "gradients": Array("chain gradient"),
}
INTEGER_TABLES = {
    "firsts": Array("integer-edge", "i"),
    **each("values thresholds", Array("cell")),
    **each("shifts log_scales log_spreads", Array("effect continuous")),
    "shears": Array("effect _"),
    "pair_columns": Array("pair two", "i"),
    "pair_values": Array("pair two"),
    "centre": Array("continuous"),
    "continuous": Array("continuous", "i"),
}
SPARSE_MAP = {
    "columns": Array("moving", "i"),
    **each("centres widths shifts scales", Array("moving")),
    "first_terms": Array("_", "i"),
    "terms": Array("sparse-term three", "i"),
    "coefficients": Array("sparse-term"),
    "directions": Array("direction moving"),
    "stretches": Array("direction"),
}
KERNEL = {
    "constraints": {
        "transforms": [str],
        **each("lower upper origins periods", Array("free")),
        "tables": OrNone(INTEGER_TABLES),
    },
    **each("betas bridge_offsets", Array("rung")),
    "probabilities": ByName(Array("rung")),
    **each("target_rates max_scales", ByName(float)),
    "walk_factors": Array("rung _ free"),
    "walk_shape": str,
    "marginals": _tables("table"),
    "fixed_rungs": Count(),
    "fixed_reference": _tables("fixed-table"),
    "maps": {
        **each("orders first_columns first_terms", Array("map _", "i")),
        "centres": Array("map _"),
        "whitenings": Array("map _ _"),
        "log_determinants": Array("map"),
        "terms": Array("term _", "i"),
        "coefficients": Array("term"),
        "hinges": Array("map _ _ _"),
    },
    "mixture": each("weights dofs widths log_factors", Array("layer")),
    "reference_weight": float,
    "symmetry": SYMMETRY,
    "dynamics": OrNone({"map": SPARSE_MAP, "max_depth": Count(1)}),
}
SAMPLER = {
    "is_frozen": bool,
    "improper": [str],
    "chains": CHAINS,
    "kernel": KERNEL,
    "move_names": [str],
    "round": {
        **each("steps steps_taken", Count()),
        "stride": Count(1),
        "moves": ByName(each("tried accepted log_scale", Array("chain rung"))),
        "swaps": _SWAPS,
        "totals": each(TOTALS, Array("chain")),
        "trace": [_STEPS],
    },
    "peaks": [
        {"centre": Array("free"), "axes": Array("_ free"), "log_target": float, "is_maximum": bool}
    ],
    "earlier_traces": [_STEPS],
    "earlier_swaps": [_SWAPS],
}
SURROGATE = {
    "points": Array("asked free"),
    "log_densities": Array("asked"),
    "is_known": Array("asked", "b"),
    "derived": Array("asked _"),
    "derived_shapes": ByName([Count()]),
    "calls": Count(),
    "is_sampling": bool,
}
STATE = {
    **each("attempts search_evaluations search_invalid next_check min_capacity", Count()),
    **each("warmup_totals sampling_totals", each(TOTALS, float)),
    "expected_steps": OrNone(float),
    **each("is_delivered is_noisy", bool),
    **each("derived notes", [str]),
    "derived_shapes": ByName([Count(1)]),
    "density_warnings": ByName(str),
    "arithmetic_error": OrNone(str),
    "invalid_value": OrNone(Array("free")),
    **each("finite_points refused_points", Array("_ _")),
    "search_digests": Array("answer", "u"),
    "search_values": Array("answer"),
    "restart_from": OrNone(Array("chain free")),
    "guide": OrNone(Array("_ _")),
    "sampler": OrNone(SAMPLER),
    "surrogate": OrNone(SURROGATE),
}


def check_state(state: dict[str, Any], chains: int, free: int, parameters: int) -> None:
    """The compiled loop checks no index, so the arrays' shapes are checked before it runs."""
    check_fields(state, STATE, "state", axis_lengths(free, parameters) | {"chain": chains})
    if state["sampler"]:
        kernel = state["sampler"]["kernel"]
        check_symmetry(kernel["symmetry"], free)
        most = (len(kernel["betas"]) - 2) * (len(kernel["fixed_reference"]["centres"]) == free)
        whole_number("fixed_rungs", kernel["fixed_rungs"], 0, max(most, 0))
        widths = {0, free} if kernel["dynamics"] is None else {free}
        if state["sampler"]["chains"]["gradients"].shape[1] not in widths:
            raise ValueError("its gradients are not those of its parameters")
        if kernel["dynamics"]:
            whole_number("max_depth", kernel["dynamics"]["max_depth"], most=30)
            _check_sparse_map(kernel["dynamics"]["map"], free)


def _check_sparse_map(sparse: dict[str, Any], free: int) -> None:
    firsts, columns, parents = sparse["first_terms"], sparse["columns"], sparse["terms"][:, 1:]
    if not (
        np.isin(columns, np.arange(free)).all()
        and 0 < len(firsts) - 1 == len(columns) <= free
        and firsts[[0, -1]].tolist() == [0, len(parents)]
        and np.all(np.diff(firsts) >= 0)
        and np.isin(parents, np.arange(len(columns))).all()
    ):
        raise ValueError("its map is not one of its parameters")
