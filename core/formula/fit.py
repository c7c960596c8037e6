"""A fit's record: plain data from which the same target is made again, with no search."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from core.arrays import Floats
from core.errors import InputError
from core.formula.model import Model
from core.formula.words import number_text, target_with
from core.targets.target import Target

# Numbers in the arrays of one batch of draws.
BATCH = 1_000_000


@dataclass(frozen=True)
class FitParameter:
    name: str
    estimate: float  # at the least-squares optimum
    bounds: tuple[float, float]
    prior: str  # as `priors` takes it, such as "norm(0, 1)"; empty if it is fixed
    source: str  # "prior", "bounds" (uniform within the user's), "fixed" or "assumed"


class Fit:
    """The fields of `plain` are those of `FIT` in the session's schema."""

    def __init__(self, plain: Mapping[str, Any]) -> None:
        self.plain = plain

    def _new_model(self) -> Model:
        return Model(*(self.plain[k] for k in ("formula", "family", "error", "columns", "rows")))

    @cached_property
    def model(self) -> Model:
        return self._new_model()

    @cached_property
    def _words(self) -> dict[str, Any]:
        """The user's, with what was assumed."""
        given, assumed = self.plain["given"], self.plain["assumed"]
        words = dict(given)
        for word in ("periodic", "priors"):
            words[word] = given[word] | assumed[word]
        words["ordered"] = given["ordered"] + assumed["ordered"]
        words["bounds"] = given["bounds"] | assumed["ranges"]
        limits = target_with(self.model, words).parameters
        ranges = zip(limits.free, limits.lower, limits.upper, limits.integer, strict=True)
        for name, low, high, is_integer in ranges:
            if name in words["priors"]:
                continue
            # SciPy's upper end is low + width, which must not round to below the start.
            width = float(f"{high - low:.12g}")
            width = (
                width
                if low + width >= assumed["optimum"][name]
                else np.nextafter(high - low, math.inf)
            )
            kind, second = ("randint", high + 1) if is_integer else ("uniform", width)
            words["priors"][name] = f"{kind}({number_text(low)}, {number_text(second)})"
        return words

    def target(self) -> Target:
        start = self.plain["assumed"]["optimum"]
        target = target_with(self._new_model(), self._words, start)
        target.title, target.fit = " ".join(self.plain["formula"].split()), dict(self.plain)
        return target

    @property
    def assumed(self) -> list[str]:
        """The parameters whose priors were taken from the data."""
        return [*self.plain["assumed"]["ranges"], *self.plain["assumed"]["priors"]]

    @cached_property
    def parameters(self) -> list[FitParameter]:
        given, limits, found = self.plain["given"], self.target().parameters, []
        for name in self.model.names:
            if (value := given["fixed"].get(name)) is not None:
                found.append(FitParameter(name, value, (value, value), "", "fixed"))
                continue
            at = limits.free.index(name)
            bounds = float(f"{limits.lower[at]:.15g}"), float(f"{limits.upper[at]:.15g}")
            source = "prior" if name in given["priors"] else "bounds"
            source = "assumed" if name in self.assumed else source
            estimate, prior = self.plain["assumed"]["optimum"][name], self._words["priors"][name]
            found.append(FitParameter(name, estimate, bounds, prior, source))
        return found

    def points(self, draws: Floats) -> Floats:
        """Draws of the free parameters, in any shape, as rows with the fixed ones in place."""
        fixed, names = self.plain["given"]["fixed"], self.model.names
        free = [at for at, name in enumerate(names) if name not in fixed]
        if np.shape(draws)[-1:] != (len(free),):
            raise InputError(f"draws of this fit have {len(free)} numbers each")
        points = np.tile(
            [fixed.get(name, np.nan) for name in names], (np.size(draws) // len(free), 1)
        )
        points[:, free] = np.reshape(draws, (-1, len(free)))
        return points[np.isfinite(points).all(axis=1)]

    def pointwise(self, name: str, draws: Floats, seed: np.random.SeedSequence) -> Floats:
        """`log_lik` or `y_rep`, with a last axis of rows in place of the parameters."""
        model, points, rng = self.model, self.points(draws), np.random.default_rng(seed)
        found = np.empty((len(points), len(model.y)))
        size = max(BATCH // len(model.y), 1)
        for first in range(0, len(points), size):
            values, part = model.by_name(points[first : first + size]), found[first : first + size]
            with np.errstate(all="ignore"):
                if name == "log_lik":
                    part[:] = model.log_likelihoods(values)
                else:
                    curves = np.broadcast_to(model.curve(values), part.shape)
                    part[:] = model.family.replicate(
                        curves, *model.scatter(values), rng, part.shape
                    )
        return found.reshape(*draws.shape[:-1], len(model.y))

    def check(self, free: Sequence[str]) -> None:
        """Of a record whose fields have the right types. Raises a ValueError."""
        try:
            is_sound = self.target().names == list(free)
            data = np.array([*self.model.columns.values()])
            is_sound &= data.size > 0 and bool(np.isfinite(data).all())
            names = self.plain["assumed"]["edges"].keys() | set(self.assumed)
            for rival in self.plain["assumed"]["rivals"]:
                names |= rival["values"].keys()
                is_sound &= len(rival["sds"]) == len(rival["values"])
            is_sound &= all(len(pair) == 2 for pair in self.plain["assumed"]["edges"].values())
        except (LookupError, TypeError, ArithmeticError):
            is_sound = False
        if not (is_sound and names <= set(free)):
            raise ValueError("its formula does not have its parameters")


def spaced(points: Floats, count: int) -> Floats:
    """At most `count` rows, evenly spread."""
    return points[np.linspace(0, len(points) - 1, min(count, len(points))).astype(int)]
