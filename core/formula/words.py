"""What the user says of a formula's parameters, checked and made plain enough for a session."""

import math
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from core.errors import InputError, number_between, one_of
from core.formula.expression import evaluate
from core.formula.families import DOF, NOISE
from core.formula.model import Model
from core.formula.parser import parse_data
from core.targets.target import Target

BY_NAME = ("bounds", "periodic", "fixed", "priors", "start", "labels")
WORDS = (*BY_NAME, "integer", "ordered")

# SciPy's newer kind of distribution, as the older kind's name and arguments.
_NEWER_KINDS: dict[str, Any] = {
    "Normal": lambda d: ("norm", [d.mu, d.sigma]),
    "StandardNormal": lambda d: ("norm", [0, 1]),
    "Uniform": lambda d: ("uniform", [d.a, d.b - d.a]),
    "Logistic": lambda d: ("logistic", [0, 1]),
    "Binomial": lambda d: ("binom", [d.n, d.p]),
}


def number_from(text: str) -> float:
    """Such as 1e-3, 2*pi or -inf."""
    try:
        return float(text)
    except ValueError:
        with np.errstate(all="ignore"):
            return float(evaluate(parse_data(text, ()), {}))


def number_text(value: Any) -> str:
    """The shortest that reads back as the same number."""
    return min(repr(float(value)).removesuffix(".0"), np.format_float_scientific(value), key=len)


def _scipy_family(name: str) -> Any:
    from scipy import stats

    kinds = stats.rv_continuous | stats.rv_discrete
    known = [each for each, value in vars(stats).items() if isinstance(value, kinds)]
    return getattr(stats, one_of("SciPy distribution", {"normal": "norm"}.get(name, name), known))


def distribution_from(name: str, text: str) -> Any:
    """A frozen distribution from text such as "norm(0, 1)" or "gamma(2, scale=10)"."""
    expected = f"the prior of {name} must be like norm(0, 1), with SciPy's arguments"
    if not (call := re.fullmatch(r"\s*(?:scipy\.)?(?:stats\.)?(\w+)\s*\((.*)\)\s*", text)):
        raise InputError(f"{expected}, not {text!r:.60}")
    family = _scipy_family(call[1])
    pairs = [part.rpartition("=") for part in call[2].split(",") if part.strip()]
    try:
        arguments = [number_from(value) for word, _, value in pairs if not word]
        keywords = {word.strip(): number_from(value) for word, _, value in pairs if word}
        return family(*arguments, **keywords)
    except (TypeError, ValueError):
        raise InputError(f"{expected}, not {text!r:.60}") from None


def distribution_text(name: str, prior: Any) -> str:
    from scipy import stats

    if isinstance(prior, str):
        return prior.strip()
    family, kind = getattr(prior, "dist", None), type(prior).__name__
    try:
        if kind in _NEWER_KINDS and type(prior).__module__.startswith("scipy."):
            title, arguments = _NEWER_KINDS[kind](prior)
            return f"{title}({', '.join(map(number_text, arguments))})"
        if family is not None and type(family) is type(getattr(stats, family.name)):
            keywords = [f"{word}={number_text(value)}" for word, value in prior.kwds.items()]
            return f"{family.name}({', '.join([*map(number_text, prior.args), *keywords])})"
    except (AttributeError, TypeError):
        pass
    raise InputError(
        f"the prior of {name} must be one of SciPy's named distributions of one number, such as "
        f"scipy.stats.norm(0, 1) or the text 'norm(0, 1)', so that a session can hold it. It is "
        f"{prior!r:.60}"
    )


def declared_names(words: Mapping[str, Any]) -> set[str]:
    entries = (words.get(word) for word in BY_NAME)
    return {name for entry in entries if isinstance(entry, Mapping) for name in entry}


def plain_words(model: Model, words: Mapping[str, Any]) -> dict[str, Any]:
    """Every one of `WORDS`, with numbers, lists and text for values."""
    for word in words:
        one_of("keyword of a formula:", word, WORDS)
    plain: dict[str, Any] = {}
    for word in BY_NAME:
        given = {} if words.get(word) is None else words[word]
        if not isinstance(given, Mapping):
            raise InputError(f"{word} must be a dict by parameter name, not {given!r:.60}")
        for name in given:
            if name in model.columns:
                raise InputError(f"{word} has {name}, which is a column: rename the parameter")
            one_of(f"parameter in {word}:", name, model.names)
        plain[word] = dict(given)
    plain["priors"] = {name: distribution_text(name, p) for name, p in plain["priors"].items()}
    plain["integer"], plain["ordered"] = words.get("integer") or [], words.get("ordered") or []
    target_with(model, plain)  # whose errors name the parameter
    for word in ("fixed", "start"):
        values = plain[word].items()
        plain[word] = {n: number_between(f"{word} {n}", v, -math.inf) for n, v in values}
    for word in ("bounds", "periodic"):
        plain[word] = {
            name: [None if end is None or np.isinf(end) else float(end) for end in pair]
            for name, pair in plain[word].items()
        }
    plain["labels"] = {name: str(label) for name, label in plain["labels"].items()}
    integer = plain["integer"]
    plain["integer"] = [integer] if isinstance(integer, str) else sorted(integer)
    plain["ordered"] = [[*group] for group in plain["ordered"]]
    return plain


def target_with(model: Model, words: Mapping[str, Any], start: Any = None) -> Target:
    """`words` are plain. Their own `start` only guides the least-squares search."""
    bounds = dict(words["bounds"])
    for name in [
        name for name in (NOISE, DOF) if name in model.names[len(model.right.parameters) :]
    ]:
        pair = bounds.get(name, (None, None))
        if isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], Real | None):
            bounds[name] = (max(float(pair[0] or 0), 0), pair[1])
        if name in words["fixed"]:
            number_between(f"fixed {name}", words["fixed"][name])
    return Target(
        model,
        model.names,
        bounds=bounds,
        priors={name: distribution_from(name, text) for name, text in words["priors"].items()},
        start=start,
        ordered=[tuple(each) if isinstance(each, list) else each for each in words["ordered"]],
        **{word: words[word] for word in ("periodic", "fixed", "integer", "labels")},
    )
