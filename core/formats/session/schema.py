"""The fields of the session format, which no class defines. docs/session-format.md explains them.

A change here needs a higher `FORMAT`, and a step in `migrations.py`.
"""

from typing import Any

import numpy as np

from core.errors import number_between
from core.formats.session.fields import Array, ByName, Count, OrNone, check_fields, each

FORMAT = 2


# Results. A dict must have these keys, a list holds items of one schema, and a type is itself.

_ENDS = ByName([OrNone(float)])
FIT = {
    **each("formula family", str),
    "error": OrNone(str),
    "columns": ByName(Array("row")),
    "rows": Array("row"),
    "notices": [str],
    "given": {
        **each("bounds periodic", _ENDS),
        **each("fixed start", ByName(float)),
        **each("priors labels", ByName(str)),
        "integer": [str],
        "ordered": [[str]],
    },
    "assumed": {
        **each("ranges periodic", ByName([float])),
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
    **each("title fingerprint", str),
    **each("free periodic integers", [str]),
    **each("simplexes orderings", [[str]]),
    "shapes": ByName([Count(1)]),
    "fixed": ByName(float),
    **each("lower upper", Array("free")),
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
    **each("signs offsets", Array("labelling permuted")),
    **each("centre scales lower upper periods", Array("permuted")),
}
RUN = {
    "target": TARGET,
    **each("method ending", str),
    **each("settings findings state scratch", dict),
    "plan": {"seed": int},
    "legs": [dict],
    "versions": ByName(str),
    **each("names warnings notes", [str]),
    "draws": Array("chain draw parameter"),
    "log_density": Array("chain draw"),
    "warmup_draws": Array("chain warm-up parameter"),
    "warmup_log_density": Array("chain warm-up"),
    **each("thin warmup_thin", Count(1)),
    **each("steps warmup_steps evaluations", Count()),
    **each("seconds acceptance_rate esjd", float),
    "iact": Array("parameter"),
    "history": each("steps evaluations acceptance_rate scale esjd", Array("entry")),
    "trace": {
        "thin": Count(1),
        **each("block_means warmup_block_means recent", Array("chain _ value")),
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
    **each("steps evaluations", Count()),
    **each("fraction given_away", float),
    **each("scales acceptance_rates acceptance_errors", Array("scale")),
    **each("esjd esjd_errors iact iact_errors", Array("scale")),
    "starts": Array("start free"),
    **each("acceptance_by_start esjd_by_start", Array("start scale")),
    "best": each("scale acceptance_rate esjd iact scale_error acceptance_error esjd_error", float),
    "fit": each("x y", Array("fit")),
    "limit": each("x y", Array("limit")),
    "doubts": [str],
}
REPLICATES = {
    "target": TARGET,
    "method": str,
    "settings": dict,
    "seed": int,
    "draws": Count(1),
    **each("warmup_steps evaluations", Count()),
    "fraction": float,
    **each("names doubts", [str]),
    "means": Array("chain parameter"),
    **each("mean variance iact observed_variance exact_mean", Array("parameter")),
}
RESULTS = {"run": RUN, "sweep": SWEEP, "replicates": REPLICATES}


def check_results(kind: str, record: dict[str, Any]) -> None:
    """Raise a ValueError if a record could not be shown. A checksum shows only what was written."""
    target = record["target"]
    free, names = target["free"], record.get("names", target["free"])
    check_fields(record, RESULTS[kind], kind, axis_lengths(len(free), len(names)))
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
        check_fields(evidence, each("value error", float), "log_evidence", {})
    if "audit" in record.get("findings", {}):
        check_fields(record["findings"]["audit"], each("limit rms_limit", float), "audit", {})
    if "symmetry" in record.get("findings", {}):
        check_symmetry(record["findings"]["symmetry"], len(free))


def check_symmetry(symmetry: Any, free: int) -> None:
    """Compiled code indexes a point by each row of `orders`."""
    check_fields(symmetry, SYMMETRY, "symmetry", {})
    rows = np.sort(symmetry["orders"]).tolist()
    if symmetry.keys() != SYMMETRY.keys() or any(row != list(range(free)) for row in rows):
        raise ValueError("its symmetry does not permute its parameters")


def axis_lengths(free: int, parameters: int) -> dict[str, int]:
    counts = {"two": 2, "three": 3, "four": 4}
    return counts | {"free": free, "parameter": parameters, "value": parameters + 1}
