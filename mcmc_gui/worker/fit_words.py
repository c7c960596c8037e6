"""Between the panel's texts and the keywords of `core.from_formula`."""

from __future__ import annotations

import math
from typing import Any

import core
from mcmc_gui.worker.fit_types import DataSpec, Entry, FitSpec, PriorText

BY_NAME = ("labels", "periodic")


def model_words(spec: FitSpec, table: core.DataTable) -> dict[str, Any]:
    formula, _ = core.written_out(spec.formula.strip(), spec.y, spec.x, table.names)
    has_error = spec.error and core.NOISE_FAMILIES[spec.family].has_scale
    return {"formula": formula, "error": spec.error if has_error else None, "family": spec.family}


def parameter_words(spec: FitSpec, names: list[str]) -> dict[str, Any]:
    """Only what is said of these parameters. A fixed value overrides the rest of its entry."""
    words: dict[str, Any] = {"bounds": {}, "priors": {}, "fixed": {}, "start": {}}
    for name in names:
        entry = spec.entries.get(name, Entry())
        if entry.fixed:
            words["fixed"][name] = _number(entry.fixed, f"the fixed value of {name}")
            continue
        if entry.lower or entry.upper:
            ends = (_number(end, f"a bound of {name}") for end in (entry.lower, entry.upper))
            words["bounds"][name] = [
                None if end is None or math.isinf(end) else end for end in ends
            ]
        if entry.prior:
            words["priors"][name] = entry.prior
        if entry.start:
            words["start"][name] = _number(entry.start, f"the start of {name}")
    other = spec.other_words
    words |= {w: {n: v for n, v in other.get(w, {}).items() if n in names} for w in BY_NAME}
    words["integer"] = [name for name in other.get("integer", []) if name in names]
    words["ordered"] = [group for group in other.get("ordered", []) if set(group) <= set(names)]
    return {word: value for word, value in words.items() if value}


def _number(text: str, what: str) -> float | None:
    try:
        return core.number_from(text) if text else None
    except core.InputError:
        raise core.InputError(
            f"{what} must be a number such as 0.5 or 2*pi, not {text!r}"
        ) from None


def spec_of(arguments: dict[str, Any], data: DataSpec) -> FitSpec:
    """The panel's texts for the result of `core.fit_arguments`."""

    def text(value: float | None) -> str:
        return "" if value is None else repr(value).removesuffix(".0")

    words = dict(arguments)
    table, formula, error = (words.pop(word) for word in ("data", "formula", "error"))
    bounds, priors, fixed, start = (
        words.pop(w, {}) for w in ("bounds", "priors", "fixed", "start")
    )
    entries = {}
    for name in bounds | priors | fixed | start:
        lower, upper = map(text, bounds.get(name, (None, None)))
        values = text(fixed.get(name)), text(start.get(name))
        entries[name] = Entry(lower, upper, priors.get(name, ""), *values)
    y, *rest = table.names
    x = next((name for name in rest if name != error), "")
    return FitSpec(data, x, y, error or "", formula, words.pop("family"), entries, words)


def prior_texts(source: core.Run | core.Target) -> dict[str, PriorText]:
    texts = {}
    for each in core.fit_parameters(source):
        low, high = (f"{end:.4g}" for end in each.bounds)
        # SciPy's uniform(a, b) ends at a + b, which nobody would guess.
        is_flat = each.prior.startswith(("uniform", "randint"))
        text = f"uniform from {low} to {high}" if is_flat else each.prior or "fixed"
        is_assumed = each.source == "assumed"
        texts[each.name] = PriorText(f"assumed: {text}" if is_assumed else text, is_assumed)
    return texts
