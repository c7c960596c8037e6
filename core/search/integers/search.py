"""Searches among the continuous parameters at given integers, with ascents between them."""

from dataclasses import replace
from itertools import product

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.kernels.constraints import constrain, remove_bounds
from core.kernels.symmetry import Symmetry, no_symmetry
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
from core.search.integers.modes import IntegerMode, is_same
from core.search.integers.profiles import Profiler, holding
from core.search.integers.tables import tabulated
from core.search.multistart import counted, find_modes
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
        for row in (yield from _random_starts(target, rng)):
            position = off_the_bounds(search.found.constraints, row[~is_integer])
            yield from search.ascents.restart(row[is_integer], position)
        yield from search.search_widely(effort)
    yield from search.ascents.look_around(try_pairs=bool(effort))
    modes = yield from search.ascents.distinct_modes()
    if effort and (yield from search.ascents.is_isolated(modes)):
        search.leave_unsettled("isolated")
    return (yield from tabulated(modes, search.found, target.parameters))


def _random_starts(target: Target, rng: np.random.Generator) -> Search[Floats]:
    """A few with a density, or none if such points are rare."""
    constraints = remove_bounds(target.parameters)
    positions = random_positions(target, constraints, Tuning.WINDOW * Tuning.REPEATS, rng)
    is_finite = np.isfinite((yield from Evaluator(constraints).log_targets(positions)))
    return constrain(constraints, positions[is_finite][: Tuning.WINDOW])[0]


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

    def leave_unsettled(self, cause: str) -> None:
        report = self.found.report
        self.found = replace(
            self.found, report=replace(report, unsettled=report.unsettled or cause)
        )

    def search_widely(self, effort: bool | int) -> Search[None]:
        """At the best integers, and then at others that may have peaks which no climb has met."""
        top = self.ascents.modes[0].top
        widths, done = top.log_widths, {tuple(top.integers)}
        spent, is_rugged = 0, False
        if not (self._narrower(widths) and (yield from self._is_flat(top))):
            yield from self._search_at_the_best(effort)
            widths = Profile.of(top.integers, self.found.modes[0]).log_widths
            is_rugged = self.found.report.peaks >= Tuning.RUGGED or len(self.found.modes) > 1
        while self.part.dim:
            wanted = [self._narrower(widths), *self._all_if_few(), *self._lost() * is_rugged]
            if not (
                guess := next((g for g in wanted if g and tuple(g.integers) not in done), None)
            ):
                return
            if len(done) > Tuning.REPEATS and spent >= effort:
                return self.leave_unsettled("values" * is_rugged)
            done.add(tuple(integers := guess.integers))
            widths = np.minimum(widths, guess.log_widths)
            start, _ = yield from self.ascents.profiler.climb(guess, -np.inf)
            if not start or (yield from self._is_flat(start)):
                continue
            search = self.at(integers, _values(start.mode, self.found), bool(effort))
            found = yield from counted(search)
            widths = np.minimum(widths, Profile.of(integers, found.modes[0]).log_widths)
            spent += found.report.evaluations
            is_rugged |= found.report.peaks >= Tuning.RUGGED
            self.leave_unsettled(found.report.unsettled)
            yield from self._consider_all(found, integers)

    def _search_at_the_best(self, effort: bool | int) -> Search[None]:
        (best, *others), before = self.ascents.modes, self.found
        found = yield from self.at(best.top.integers, _values(best.top.mode, before), effort)
        is_general = yield from self._holds_along(best, found)
        self.adopt(found if is_general else replace(found, symmetry=no_symmetry()))
        profiles = [Profile.of(best.top.integers, mode) for mode in found.modes]
        has_moved = self.part.parameters.periodic.any() or len(found.symmetry.orders) > 0
        if not (profiles[0].mode.is_maximum and before.modes[0].is_maximum):
            has_moved = True
            profiles[0] = yield from self.ascents.profiler.hold_funnels(profiles[0])
        if not has_moved:
            is_refined = is_same(profiles[0], best.top)
            top = replace(best.top, mode=profiles[0].mode) if is_refined else best.top
            self.ascents.modes = [replace(best, top=top), *others]
        for profile in profiles:
            yield from self.ascents.consider(profile)
        if not is_general:
            yield from self._consider_all(found, best.top.integers)
        for mode in others if has_moved else []:
            yield from self._consider_at(_values(mode.top.mode, before), mode.top)

    def _holds_along(self, mode: IntegerMode, found: SearchResult) -> Search[bool]:
        """Whether a symmetry that was found at these integers holds at the others too."""
        if not len(found.symmetry.orders):
            return True
        images = _images(found.symmetry, _values(found.modes[0], found))
        images = np.vstack([images[0], self.rng.permutation(images[1:])[: Tuning.WINDOW]])
        for knot in (knot for line in mode.lines for knot in line.knots):
            levels = yield from holding(self.parameters, knot.integers, _log_densities(images))
            if not np.allclose(levels, levels[0], rtol=1e-9, atol=1 / Tuning.HUGE):
                return False
        return True

    def _consider_all(self, found: SearchResult, integers: Floats) -> Search[None]:
        """Each mode of another search, in each of its labellings that are not one to us."""
        symmetry, count = found.symmetry, 0
        if len(symmetry.orders) <= len(self.found.symmetry.orders):
            symmetry = no_symmetry()
        for mode in found.modes[: Tuning.MAX_MODES]:
            profile, images = Profile.of(integers, mode), _images(symmetry, _values(mode, found))
            for g, image in enumerate(images):
                if (count := count + 1) > Tuning.MAX_ANCHORED:
                    return self.leave_unsettled("labellings")
                log_widths = profile.log_widths[symmetry.orders[g]] if g else profile.log_widths
                yield from self._consider_at(image, profile.moved(mode.centre, log_widths))

    def _consider_at(self, values: Floats, shape: Profile) -> Search[None]:
        constraints, symmetry = self.found.constraints, self.found.symmetry
        centre = into_cell(constraints, symmetry, off_the_bounds(constraints, values[None]))[0][0]
        guess = shape.moved(centre, shape.log_widths)
        climbed, _ = yield from self.ascents.profiler.climb(guess, -np.inf)
        yield from self.ascents.consider(climbed)

    def _all_if_few(self) -> list[Profile]:
        best, limits = self.ascents.modes[0], self.parameters
        ends = np.array([limits.lower, limits.upper + 1]).T[limits.integer]
        if np.log(np.ptp(ends, axis=1)).sum() > np.log(Tuning.MAX_MODES + 0.5):
            return []
        rows = filter(
            self.ascents.profiler.is_allowed, np.array([*product(*(np.arange(*e) for e in ends))])
        )
        return [best.predicted(row, best)[0] for row in rows]

    def _lost(self) -> list[Profile]:
        """Where the best peak did not last. On rugged ground it may only have moved."""
        best, found = self.ascents.modes[0], []
        for n, line in enumerate(best.lines):
            reach = Tuning.REPEATS if len(line.values) <= 2 * Tuning.REPEATS else 1
            near = [k for k in line.knots if abs(k.integers[n] - best.top.integers[n]) <= reach]
            found += [k for k in near if k.log_mass < best.top.log_mass - Tuning.NEGLIGIBLE]
        return sorted(found, key=lambda knot: -knot.log_mass)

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


def _images(symmetry: Symmetry, values: Floats) -> Floats:
    if not len(symmetry.orders):
        return values[None]
    images = symmetry.signs * values[symmetry.orders] + symmetry.offsets
    wrapped = symmetry.lower + (images - symmetry.lower) % symmetry.periods
    return np.where(symmetry.periods > 0, wrapped, images.clip(symmetry.lower, symmetry.upper))


def _log_densities(values: Floats) -> Search[Floats]:
    return (yield values)
