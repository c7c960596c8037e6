"""bilby's result: the posterior as a table of equally weighted samples, with the priors."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from core.diagnostics.text import listed
from core.formats.readers.contents import (
    Contents,
    SideFileError,
    UnreadableError,
    array_contents,
    is_by_likelihood,
)
from core.formats.readers.text import open_text, uncompressed
from core.formats.samples import LP

SAMPLER_COLUMNS = ("log_likelihood", "log_prior")


def read_bilby(path: Path) -> Contents | None:
    if uncompressed(path).suffix.lower() != ".json":
        return None
    with open_text(path) as file:
        try:
            result = json.load(file)
        except json.JSONDecodeError as error:
            raise UnreadableError(f"it is not complete JSON ({error})") from error
    match result:
        case {"posterior": {"content": dict(posterior)}}:
            return result_contents(posterior, result.get("priors"))
    raise SideFileError("it is JSON, but not a result of bilby's with a posterior")


def result_contents(posterior: Mapping[str, Any], priors: Any) -> Contents:
    arrays = {name: np.asarray(values) for name, values in posterior.items()}
    real = {
        k: array for k, array in arrays.items() if array.dtype.kind in "biuf" and array.ndim == 1
    }
    names = [name for name in real if name not in SAMPLER_COLUMNS]
    if not names:
        raise UnreadableError("its posterior has no column of real numbers")
    others = [name for name in arrays if name not in real]
    notices = [f"Left out as not real numbers: {listed(others)}."] if others else []
    stats = {}
    if all(name in real for name in SAMPLER_COLUMNS):
        stats[LP] = (real["log_likelihood"] + real["log_prior"])[None]
    draws = np.column_stack([real[name] for name in names])[None]

    labels, periods = {}, {}
    for name in names:
        match priors.get(name) if isinstance(priors, dict) else None:
            case {"kwargs": dict(prior)}:
                if "$" in (label := prior.get("latex_label") or ""):
                    labels[name] = label
                if prior.get("boundary") == "periodic" and {"minimum", "maximum"} <= prior.keys():
                    periods[name] = prior["minimum"], prior["maximum"]
    return replace(
        array_contents("bilby", draws, names, notices, stats),
        labels=labels,
        periods=periods,
        is_equal_weight=True,
        is_nested=is_by_likelihood(real.get("log_likelihood")),
    )
