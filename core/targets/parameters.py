"""A target's parameters: which are sampled, and the values that they may take."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.errors import InputError, number_between
from core.targets.elements import Layout, title_of
from core.targets.priors import Prior
from core.targets.ranges import checked_ranges

# How far from 1 the sum of a simplex may be, as when it is typed with a few digits.
SUM_SLACK = 1e-3


@dataclass(frozen=True)
class Parameters:
    layout: Layout
    template: Floats  # a point with the fixed values in their places
    slots: Ints  # where the free parameters go in it
    is_whole: Bools  # of each number in it
    lower: Floats  # of the free parameters, as are the rest
    upper: Floats
    periodic: Bools
    simplexes: list[Ints]
    orderings: list[Ints]  # each from its least to its greatest

    @property
    def names(self) -> list[str]:
        """Of every number that the function takes, in its order."""
        return self.layout.columns

    @cached_property
    def free(self) -> list[str]:
        return [self.names[slot] for slot in self.slots]

    @property
    def integer(self) -> Bools:
        return self.is_whole[self.slots]

    def without_integers(self) -> "Parameters":
        kept = ~self.integer
        return replace(
            self,
            **{key: getattr(self, key)[kept] for key in ("slots", "lower", "upper", "periodic")},
            simplexes=_among(kept, self.simplexes),
            orderings=_among(kept, self.orderings),
        )

    def describe(self, point: Floats) -> str:
        """A point of the free parameters, exact enough to paste into a call."""
        pairs = [f"{name} = {float(value)!r}" for name, value in zip(self.free, point, strict=True)]
        return ", ".join(pairs[:50]) + (", ..." if len(pairs) > 50 else "")

    def violation(self, points: Floats) -> str | None:
        """The first rule besides the bounds that some row of free parameters breaks."""
        free = self.free
        for row, column in np.argwhere(self.integer & (points != np.round(points))):
            return f"{free[column]} = {points[row, column]:g}, which is not a whole number"
        for group in self.simplexes:
            for total in (sums := points[:, group].sum(axis=1))[np.abs(sums - 1) > SUM_SLACK]:
                return f"the sum of {free[group[0]]} to {free[group[-1]]} at {total:g}, and not 1"
        for group in self.orderings:
            for row, column in np.argwhere(np.diff(points[:, group]) <= 0):
                one, other = (f"{free[i]} = {points[row, i]:g}" for i in group[column : column + 2])
                return f"{one} and {other}, but they are ordered and must rise"
        return None


def checked_parameters(layout: Layout, priors: list[Prior], **words: Any) -> Parameters:
    """Combine the arguments of `Target`. The priors' supports act as bounds too."""
    names = layout.columns
    is_whole = np.zeros(len(names), dtype=bool)
    for key in _listed("integer", words["integer"]):
        is_whole[layout.find("integer", key)] = True
    _check_priors_of_integers(names, priors, is_whole)
    for prior in priors:
        is_whole[prior.columns] |= prior.is_discrete
    ranges, is_periodic = checked_ranges(layout, priors, words["bounds"], words["periodic"])
    simplexes = _groups(layout, "simplex", words["simplex"])
    simplexes += [
        prior.columns
        for prior in priors
        if prior.is_on_simplex and not any(np.array_equal(prior.columns, g) for g in simplexes)
    ]
    orderings = _groups(layout, "ordered", words["ordered"])
    _check_overlaps(names, priors, is_whole, is_periodic, simplexes, orderings)
    ranges[is_whole] = np.column_stack([np.ceil(ranges[:, 0]), np.floor(ranges[:, 1])])[is_whole]
    for column in np.flatnonzero(ranges[:, 0] > ranges[:, 1]):
        raise InputError(f"{names[column]} is an integer, but its bounds hold no whole number")
    for group in simplexes:
        ranges[group] = ranges[group].clip(0, 1)
        if (
            not ranges[group, 0].sum() < 1 < ranges[group, 1].sum()
            or not np.ptp(ranges[group], 1).all()
        ):
            raise InputError(f"within their bounds {_span(names, group)} cannot sum to 1")

    template, is_free = _fixed_values(layout, words["fixed"], ranges, is_whole)
    for group in [*simplexes, *(prior.columns for prior in priors if prior.is_joint)]:
        if is_free[group].any() and not is_free[group].all():
            raise InputError(
                f"{names[group[~is_free[group]][0]]} is fixed, but {_span(names, group)} are a "
                "simplex or share a prior: fix all of them, or none"
            )
    for group in orderings:
        ends = np.where(is_free[group, None], ranges[group], template[group, None])
        ranges[group] = _ranges_in_order(ends, is_free[group], is_whole[group[0]], names, group)

    lower, upper = ranges[is_free].T.copy()
    return Parameters(
        layout=layout,
        template=template,
        slots=np.flatnonzero(is_free),
        is_whole=is_whole,
        lower=lower,
        upper=upper,
        periodic=is_periodic[is_free],
        simplexes=_among(is_free, simplexes),
        orderings=_among(is_free, orderings),
    )


def _among(is_kept: Bools, groups: list[Ints]) -> list[Ints]:
    """The groups by their places among the columns that are kept."""
    kept = [(np.cumsum(is_kept) - 1)[group[is_kept[group]]] for group in groups]
    return [group for group in kept if len(group) > 1]


def _span(names: list[str], group: Ints) -> str:
    return f"{names[group[0]]} {'and' if len(group) == 2 else 'to'} {names[group[-1]]}"


def _listed(word: str, given: Any) -> list[Any]:
    if not isinstance(given, list | tuple | set | np.ndarray | str | None):
        raise InputError(f"{word} must be a list of parameters' names, not {given!r:.60}")
    return [given] if isinstance(given, str) else [] if given is None else list(given)


def _groups(layout: Layout, word: str, given: Any) -> list[Ints]:
    groups = []
    for key in _listed(word, given):
        groups.append(group := layout.find(word, key))
        if group.ndim > 1:
            raise InputError(
                f"{word} has {key}, of shape {group.shape}, which may mean each row or all of it: "
                f"list the rows, as in '{key}[0]', or write ('{key}',) for all of it"
            )
        if group.size < 2:
            raise InputError(
                f"{word} has {title_of(key)}, which is one number: give it a length in shapes, or "
                f"list a tuple of names, as in {word} = [('a', 'b')]"
            )
    return groups


def _check_priors_of_integers(names: list[str], priors: list[Prior], is_whole: Bools) -> None:
    for prior in priors:
        for column in prior.columns[is_whole[prior.columns] & (not prior.is_discrete)]:
            raise InputError(
                f"{names[column]} is an integer, so its prior must be discrete, such as "
                "scipy.stats.randint(0, 10) or scipy.stats.poisson(5)"
            )


def _check_overlaps(
    names: list[str],
    priors: list[Prior],
    is_whole: Bools,
    is_periodic: Bools,
    simplexes: list[Ints],
    orderings: list[Ints],
) -> None:
    def owners(word: str, groups: list[Ints]) -> Ints:
        counts = np.bincount(np.concatenate([[], *groups]).astype(int), minlength=len(names))
        for column in np.flatnonzero(counts > 1):
            raise InputError(f"{word} has {names[column]} twice: each may be in one group only")
        found = np.zeros(len(names), dtype=np.int64)
        for number, group in enumerate(groups, 1):
            found[group] = number
        return found

    simplex, ordering = owners("simplex", simplexes), owners("ordered", orderings)
    on_all_reals = np.zeros(len(names), dtype=bool)
    for prior in priors:
        on_all_reals[prior.columns] |= prior.is_joint and not prior.is_on_simplex
    for clash, what in (
        (is_periodic & is_whole, "periodic and an integer"),
        (is_periodic & (ordering + simplex > 0), "periodic, and ordered or in a simplex"),
        (is_whole & (simplex > 0), "an integer and in a simplex"),
        (on_all_reals & (simplex > 0), "in a simplex and under a joint prior that is no Dirichlet"),
    ):
        for column in np.flatnonzero(clash):
            raise InputError(f"{names[column]} cannot be both {what}")
    for group in orderings:
        if np.ptp(simplex[group]) or np.ptp(1 * is_whole[group]):
            raise InputError(
                f"{_span(names, group)} are ordered, so all or none of them must be integers, "
                "and all or none in one simplex"
            )


def _fixed_values(
    layout: Layout, fixed: Any, ranges: Floats, is_whole: Bools
) -> tuple[Floats, Bools]:
    """A point with the fixed values in it, and which of its numbers are free."""
    template, is_free = np.zeros(len(ranges)), np.ones(len(ranges), dtype=bool)
    for name, places, given in layout.entries("fixed", fixed):
        try:
            values = np.broadcast_to(np.array(given, dtype=object), places.shape)
        except ValueError:
            shape = f" or an array of shape {places.shape}" * bool(places.shape)
            raise InputError(f"fixed {name} must be a number{shape}, not {given!r:.60}") from None
        for column, value in zip(places.flat, values.flat, strict=True):
            element, (low, high) = layout.columns[column], ranges[column]
            template[column] = number_between(f"fixed {element}", value, -math.inf)
            if not low <= value <= high:
                raise InputError(
                    f"fixed puts {element} = {value} outside its bounds ({low:g}, {high:g})"
                )
            if is_whole[column] and value % 1:
                raise InputError(f"fixed puts {element} = {value}, which is not a whole number")
        is_free[places] = False
    if not is_free.any():
        raise InputError("every parameter is fixed, so there is nothing to sample")
    return template, is_free


def _ranges_in_order(
    ends: Floats, is_free: Bools, are_whole: bool, names: list[str], group: Ints
) -> Floats:
    """Each one's bounds also hold for those on one side of it. Integers differ by 1 or more."""
    steps = np.arange(len(group)) * are_whole
    lower = np.maximum.accumulate(ends[:, 0] - steps) + steps
    upper = np.minimum.accumulate((ends[:, 1] - steps)[::-1])[::-1] + steps
    if np.any((lower > upper) | ((lower == upper) & is_free & (not are_whole))):
        raise InputError(f"within their bounds {_span(names, group)} cannot rise, as ordered asks")
    return np.column_stack([lower, upper])
