"""Searches among the continuous parameters at given integers, with ascents between them."""

from dataclasses import replace

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.kernels.constraints import constrain, remove_bounds
from core.search.ask_tell import Evaluator, Search
from core.search.bfgs import Laplace
from core.search.initial_points import (
    are_equal,
    finite_starts,
    log_likelihoods,
    off_the_bounds,
    random_positions,
)
from core.search.integers.ascent import Ascents
from core.search.integers.lines import Profile
from core.search.integers.modes import is_same
from core.search.integers.profiles import Profiler, holding
from core.search.integers.tables import tabulated
from core.search.multistart import find_modes
from core.search.result import SearchResult
from core.search.symmetries import into_cell
from core.targets.target import Target


def find_modes_with_integers(
    target: Target, start: Floats | None, rng: np.random.Generator, effort: bool | int
) -> Search[SearchResult]:
    search, is_integer = _MixedSearch(target, rng), target.parameters.integer
    first = (yield from finite_starts(target, start, 1, rng))[0]
    search.adopt((yield from search.at(first[is_integer], first[~is_integer], effort=False)))
    top = Profile.of(first[is_integer], search.found.modes[0])
    yield from search.ascents.consider((yield from search.ascents.profiler.hold_funnels(top)))
    if effort:
        for row in (yield from finite_starts(target, None, Tuning.WINDOW, rng)):
            position = off_the_bounds(search.found.constraints, row[~is_integer])
            yield from search.ascents.restart(row[is_integer], position)
        yield from search.search_widely(effort)
    yield from search.ascents.look_around(try_pairs=bool(effort))
    modes = yield from search.ascents.distinct_modes()
    return (yield from tabulated(modes, search.found, target.parameters))


class _MixedSearch:
    found: SearchResult  # among the continuous parameters, in whose coordinates the ascents are
    ascents: Ascents

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self.parameters, self.part, self.rng = target.parameters, target.continuous_part(), rng

    def at(self, integers: Floats, start: Floats, effort: bool | int) -> Search[SearchResult]:
        search = find_modes(self.part, start[None], self.rng, effort)
        return holding(self.parameters, integers, search if self.part.dim else self._point())

    def _point(self) -> Search[SearchResult]:
        constraints, nothing = remove_bounds(self.part.parameters), np.empty(0)
        log_target = yield from Evaluator(constraints).log_target(nothing)
        return SearchResult(constraints, [Laplace(nothing, log_target, np.empty((0, 0)), True)])

    def adopt(self, found: SearchResult) -> None:
        """Take this search's coordinates, with no mode yet."""
        evaluator = Evaluator(found.constraints, found.noise_sd)
        self.found = found
        self.ascents = Ascents(
            Profiler(self.parameters, evaluator, self.rng), found.report.is_product
        )

    def search_widely(self, effort: bool | int) -> Search[None]:
        """At the best integers, and then wherever a parameter is much narrower than it was there.

        One that the best integers switch off may have a peak where it is on, which no climb met.
        """
        top = self.ascents.modes[0].top
        searched = top.log_widths
        if not (self._narrower(searched) and (yield from self._is_flat(top))):
            searched = yield from self._search_at_the_best(effort)
        for _ in range(Tuning.WINDOW):
            if not (guess := self._narrower(searched)):
                return
            integers, searched = guess.integers, np.minimum(searched, guess.log_widths)
            if not (start := (yield from self.ascents.profiler.climb(guess, -np.inf))[0]):
                continue
            found = yield from self.at(integers, _values(start.mode, self.found), effort)
            searched = np.minimum(searched, Profile.of(integers, found.modes[0]).log_widths)
            if found.report.unsettled:
                self.found = replace(self.found, report=found.report)
            for mode in found.modes[: Tuning.MAX_MODES]:
                yield from self._consider_from(found, Profile.of(integers, mode))

    def _search_at_the_best(self, effort: bool | int) -> Search[Floats]:
        """Returns the log widths of what it found."""
        (best, *others), before = self.ascents.modes, self.found
        self.adopt((yield from self.at(best.top.integers, _values(best.top.mode, before), effort)))
        profiles = [Profile.of(best.top.integers, mode) for mode in self.found.modes]
        has_moved = self.part.parameters.periodic.any() or len(self.found.symmetry.orders) > 0
        if not (profiles[0].mode.is_maximum and before.modes[0].is_maximum):
            profiles[0], has_moved = (
                (yield from self.ascents.profiler.hold_funnels(profiles[0])),
                True,
            )
        if not has_moved:
            is_refined = is_same(profiles[0], best.top)
            top = replace(best.top, mode=profiles[0].mode) if is_refined else best.top
            self.ascents.modes = [replace(best, top=top), *others]
        for profile in profiles:
            yield from self.ascents.consider(profile)
        for mode in others if has_moved else []:
            yield from self._consider_from(before, mode.top)
        return profiles[0].log_widths

    def _consider_from(self, found: SearchResult, profile: Profile) -> Search[None]:
        """That search may have had other cuts of angles, or another labelling."""
        constraints, symmetry = self.found.constraints, self.found.symmetry
        position = off_the_bounds(constraints, _values(profile.mode, found))
        centre = into_cell(constraints, symmetry, position[None])[0][0]
        guess = profile.moved(centre, profile.log_widths)
        climbed, _ = yield from self.ascents.profiler.climb(guess, -np.inf)
        yield from self.ascents.consider(climbed)

    def _narrower(self, searched: Floats) -> Profile | None:
        """Nearby integers that bring into play as many parameters as can be, if there are any."""
        best, limits = self.ascents.modes[0], searched - np.log(Tuning.NEAR_ENOUGH / 2)
        found, least = best.top, limits
        for n, line in enumerate(best.lines):
            distances = np.abs([knot.integers[n] - found.integers[n] for knot in line.knots])
            near = [line.knots[i] for i in np.flatnonzero(distances <= Tuning.REPEATS)] or [found]
            knot = max(near, key=lambda knot: (np.sum(knot.log_widths < least), knot.log_mass))
            changed = found.at(n, knot.integers[n])
            if np.any(knot.log_widths < least) and self.ascents.profiler.is_allowed(
                changed.integers
            ):
                found, least = changed, np.minimum(least, knot.log_widths - 1)
        guess = best.predicted(found.integers, best)[0]
        return guess if np.any(guess.log_widths < limits) else None

    def _is_flat(self, top: Profile) -> Search[bool]:
        """Whether these integers leave the likelihood no use for any other parameter."""
        constraints = self.found.constraints
        positions = random_positions(self.part, constraints, Tuning.REPEATS, self.rng)
        rows = np.tile(top.integers, (len(positions), 1))
        log_targets = yield from self.ascents.profiler.log_targets(rows, positions)
        levels = log_likelihoods(self.part, constraints, positions, log_targets)
        return bool(are_equal(levels, levels[0]).all())


def _values(mode: Laplace, found: SearchResult) -> Floats:
    return constrain(found.constraints, mode.centre[None])[0][0]
