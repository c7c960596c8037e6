"""The fields of the session format, which no class defines. docs/session-format.md explains them.

A change here needs a higher `FORMAT`, and a step in `migrations.py`.
"""

from typing import Any

import numpy as np

from core.errors import number_between, whole_number
from core.formats.session.fields import Array, ByName, Count, OrNone, check_fields

FORMAT = 2


def _each(keys: str, schema: Any) -> dict[str, Any]:
    return dict.fromkeys(keys.split(), schema)


def _tables(axis: str) -> dict[str, Any]:
    return _each("centres widths", Array(axis)) | _each(
        "cumulative log_heights", Array(f"{axis} _")
    )


# Results. A dict must have these keys, a list holds items of one schema, and a type is itself.

_ENDS = ByName([OrNone(float)])
FIT = {
    **_each("formula family", str),
    "error": OrNone(str),
    "columns": ByName(Array("row")),
    "rows": Array("row"),
    "notices": [str],
    "given": {
        **_each("bounds periodic", _ENDS),
        **_each("fixed start", ByName(float)),
        **_each("priors labels", ByName(str)),
        "integer": [str],
        "ordered": [[str]],
    },
    "assumed": {
        **_each("ranges periodic", ByName([float])),
        "edges": _ENDS,
        "priors": ByName(str),
        "optimum": ByName(float),
        "ordered": [[str]],
        "positive": [str],
        "rivals": [{"values": ByName(float), "sds": [float], "cancels": bool}],
        "is_exact": bool,
    },
}
TARGET = {
    **_each("title fingerprint", str),
    **_each("free periodic integers", [str]),
    **_each("simplexes orderings", [[str]]),
    "shapes": ByName([Count(1)]),
    "fixed": ByName(float),
    **_each("lower upper", Array("free")),
    "labels": ByName(str),
    "builtin": OrNone(dict),
    "fit": OrNone(FIT),
    "model_file": OrNone(str),
    "has_gradient": bool,
    "dims": ByName([OrNone(str)]),
    "coords": ByName({"values": list, "units": OrNone(str)}),
}
SYMMETRY = {
    "orders": Array("labelling permuted", "i"),
    **_each("signs offsets", Array("labelling permuted")),
    **_each("centre scales lower upper periods", Array("permuted")),
}
RUN = {
    "target": TARGET,
    **_each("method ending", str),
    **_each("settings findings state scratch", dict),
    "plan": {"seed": int},
    "legs": [dict],
    "versions": ByName(str),
    **_each("names warnings notes", [str]),
    "draws": Array("chain draw parameter"),
    "log_density": Array("chain draw"),
    "warmup_draws": Array("chain warm-up parameter"),
    "warmup_log_density": Array("chain warm-up"),
    **_each("thin warmup_thin", Count(1)),
    **_each("steps warmup_steps evaluations", Count()),
    **_each("seconds acceptance_rate esjd", float),
    "iact": Array("parameter"),
    "history": _each("steps evaluations acceptance_rate scale esjd", Array("entry")),
    "trace": {
        "thin": Count(1),
        **_each("block_means warmup_block_means recent", Array("chain _ value")),
        "candidates": Array("_ free"),
        "replicas": Array("_ _", "i"),
        "marks": Array("_ four"),
        "divergences": Array("_ two", "i"),
    },
}
SWEEP = {
    "target": TARGET,
    "proposal": str,
    "seed": int,
    **_each("steps evaluations", Count()),
    **_each("fraction given_away", float),
    **_each("scales acceptance_rates acceptance_errors", Array("scale")),
    **_each("esjd esjd_errors iact iact_errors", Array("scale")),
    "starts": Array("start free"),
    **_each("acceptance_by_start esjd_by_start", Array("start scale")),
    "best": _each("scale acceptance_rate esjd iact scale_error acceptance_error esjd_error", float),
    "fit": _each("x y", Array("fit")),
    "limit": _each("x y", Array("limit")),
    "doubts": [str],
}
REPLICATES = {
    "target": TARGET,
    "method": str,
    "settings": dict,
    "seed": int,
    "draws": Count(1),
    **_each("warmup_steps evaluations", Count()),
    "fraction": float,
    **_each("names doubts", [str]),
    "means": Array("chain parameter"),
    **_each("mean variance iact observed_variance exact_mean", Array("parameter")),
}
RESULTS = {"run": RUN, "sweep": SWEEP, "replicates": REPLICATES}

# Portable state: a run's `state`. What is kept for each move is keyed by the move's name.

TOTALS = "evaluations accepted squared_jump invalid"
SWAPS = "tried rejection bridge_up bridge_down round_trips"
STEP_INFO = "log_target candidate_log_target acceptance_probability move"

_SWAPS = _each(SWAPS, Array("chain rung"))
_STEPS = {
    "positions": Array("chain _ _ free"),
    "candidates": Array("chain _ free"),
    "gradients": Array("chain _ _"),
    **_each(STEP_INFO, Array("chain _")),
}
CHAINS = {
    **_each("generator proposal_generator", Array("chain four", "u")),
    "positions": Array("chain rung free"),
    "values": Array("chain rung value"),
    **_each("log_target log_reference", Array("chain rung")),
    **_each("scales gain_counts", ByName(Array("chain rung"))),
    **_each("replica from_leg", Array("chain rung", "i")),
    "block_sums": Array("chain value"),
    "since_mark": _each("evaluations accepted squared_jump", Array("chain")),
    "invalid_value": Array("chain free"),
    "gradients": Array("chain gradient"),
}
INTEGER_TABLES = {
    "firsts": Array("integer-edge", "i"),
    **_each("values thresholds", Array("cell")),
    **_each("shifts log_scales log_spreads", Array("effect continuous")),
    "shears": Array("effect _"),
    "pair_columns": Array("pair two", "i"),
    "pair_values": Array("pair two"),
    "centre": Array("continuous"),
    "continuous": Array("continuous", "i"),
}
SPARSE_MAP = {
    "columns": Array("moving", "i"),
    **_each("centres widths shifts scales", Array("moving")),
    "first_terms": Array("_", "i"),
    "terms": Array("sparse-term three", "i"),
    "coefficients": Array("sparse-term"),
    "directions": Array("direction moving"),
    "stretches": Array("direction"),
}
KERNEL = {
    "constraints": {
        "transforms": [str],
        **_each("lower upper origins periods", Array("free")),
        "tables": OrNone(INTEGER_TABLES),
    },
    **_each("betas bridge_offsets", Array("rung")),
    "probabilities": ByName(Array("rung")),
    **_each("target_rates max_scales", ByName(float)),
    "walk_factors": Array("rung _ free"),
    "walk_shape": str,
    "marginals": _tables("table"),
    "fixed_rungs": Count(),
    "fixed_reference": _tables("fixed-table"),
    "maps": {
        **_each("orders first_columns first_terms", Array("map _", "i")),
        "centres": Array("map _"),
        "whitenings": Array("map _ _"),
        "log_determinants": Array("map"),
        "terms": Array("term _", "i"),
        "coefficients": Array("term"),
        "hinges": Array("map _ _ _"),
    },
    "mixture": _each("weights dofs widths log_factors", Array("layer")),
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
        **_each("steps steps_taken", Count()),
        "stride": Count(1),
        "moves": ByName(_each("tried accepted log_scale", Array("chain rung"))),
        "swaps": _SWAPS,
        "totals": _each(TOTALS, Array("chain")),
        "trace": [_STEPS],
    },
    "peaks": [
        {"centre": Array("free"), "axes": Array("_ free"), "log_target": float, "is_maximum": bool}
    ],
    "earlier_traces": [_STEPS],
    "earlier_swaps": [_SWAPS],
}
STATE = {
    **_each("attempts search_evaluations search_invalid next_check min_capacity", Count()),
    **_each("warmup_totals sampling_totals", _each(TOTALS, float)),
    "expected_steps": OrNone(float),
    **_each("is_delivered is_noisy", bool),
    **_each("derived notes", [str]),
    "derived_shapes": ByName([Count(1)]),
    "density_warnings": ByName(str),
    "arithmetic_error": OrNone(str),
    "invalid_value": OrNone(Array("free")),
    **_each("finite_points refused_points", Array("_ _")),
    "search_digests": Array("answer", "u"),
    "search_values": Array("answer"),
    "restart_from": OrNone(Array("chain free")),
    "sampler": OrNone(SAMPLER),
}


def check_results(kind: str, record: dict[str, Any]) -> None:
    """Raise a ValueError if a record could not be shown. A checksum shows only what was written."""
    target = record["target"]
    free, names = target["free"], record.get("names", target["free"])
    check_fields(record, RESULTS[kind], kind, _lengths(len(free), len(names)))
    if not free or names[: len(free)] != free:
        raise ValueError("its parameters are not those of its target")
    coords = target["coords"].values()
    for name, low, high in zip(free, target["lower"], target["upper"], strict=True):
        if name in target["periodic"]:
            number_between(f"the period of {name}", high - low)
    if any({*map(type, c["values"])} not in ({int}, {float}, {str}, set()) for c in coords):
        raise ValueError("its coordinates are neither numbers nor text")
    if target["fit"]:
        from core.formula.fit import Fit

        Fit(target["fit"]).check(names)
    if evidence := record.get("findings", {}).get("log_evidence"):
        check_fields(evidence, _each("value error", float), "log_evidence", {})
    if "symmetry" in record.get("findings", {}):
        _check_symmetry(record["findings"]["symmetry"], len(free))


def _check_symmetry(symmetry: Any, free: int) -> None:
    """Compiled code indexes a point by each row of `orders`."""
    check_fields(symmetry, SYMMETRY, "symmetry", {})
    rows = np.sort(symmetry["orders"]).tolist()
    if symmetry.keys() != SYMMETRY.keys() or any(row != list(range(free)) for row in rows):
        raise ValueError("its symmetry does not permute its parameters")


def check_state(state: dict[str, Any], chains: int, free: int, parameters: int) -> None:
    """The compiled loop checks no index, so the arrays' shapes are checked before it runs."""
    check_fields(state, STATE, "state", _lengths(free, parameters) | {"chain": chains})
    if state["sampler"]:
        kernel = state["sampler"]["kernel"]
        _check_symmetry(kernel["symmetry"], free)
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


def _lengths(free: int, parameters: int) -> dict[str, int]:
    counts = {"two": 2, "three": 3, "four": 4}
    return counts | {"free": free, "parameter": parameters, "value": parameters + 1}
