"""The search for modes where some parameters are integers.

Climbs see only the continuous parameters. The integers change one at a time, each to the value with
most mass, until none does. The usual search is made at the best values, and again wherever other
values bring a continuous parameter into play. docs/search.md describes it.
"""

from dataclasses import replace
from itertools import combinations, islice, product

import numpy as np

from core.arrays import Floats, Ints
from core.constants import Tuning
from core.kernels.constraints import Constraints, constrain, keep_bounds, remove_bounds
from core.kernels.integer_tables import LOG_ROOT_2PI, undo_tables
from core.kernels.symmetry import Symmetry
from core.proposal.factors import whitened
from core.search.ask_tell import Evaluator, Search, together
from core.search.bfgs import Laplace
from core.search.initial_points import (
    are_equal,
    finite_starts,
    log_likelihoods,
    off_the_bounds,
    random_positions,
)
from core.search.integer_modes import IntegerMode, tables_for
from core.search.merging import distance
from core.search.multistart import find_modes
from core.search.profiles import Line, Profile, Profiler, holding
from core.search.result import SearchResult
from core.search.symmetries import into_cell
from core.targets.target import Target


def find_modes_with_integers(
    target: Target, start: Floats | None, rng: np.random.Generator, effort: bool | int
) -> Search[SearchResult]:
    search, is_integer = _IntegerSearch(target, rng), target.parameters.integer
    first = (yield from finite_starts(target, start, 1, rng))[0]
    yield from search.begin(first[is_integer], first[~is_integer], effort=False)
    if effort:
        yield from search.restart((yield from finite_starts(target, None, Tuning.WINDOW, rng)))
        yield from search.search_widely(effort)
    yield from search.look_around(try_pairs=bool(effort))
    return (yield from search.result())


class _IntegerSearch:
    found: SearchResult  # among the continuous parameters, in whose coordinates the modes are
    profiler: Profiler

    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self.target, self.part, self.rng = target, target.continuous_part(), rng
        self.modes: list[IntegerMode] = []  # heaviest first
        self.searched_widths = np.full(self.part.dim, np.inf)  # the least, as logs

    def _search_at(
        self, integers: Floats, values: Floats, effort: bool | int
    ) -> Search[SearchResult]:
        search = (
            find_modes(self.part, values[None], self.rng, effort)
            if self.part.dim
            else self._point()
        )
        return holding(self.target.parameters, integers, search)

    def _point(self) -> Search[SearchResult]:
        constraints, nothing = remove_bounds(self.part.parameters), np.empty(0)
        log_target = yield from Evaluator(constraints).log_target(nothing)
        return SearchResult(constraints, [Laplace(nothing, log_target, np.empty((0, 0)), True)])

    def values_of(self, mode: Laplace, found: SearchResult) -> Floats:
        return constrain(found.constraints, mode.centre[None])[0][0]

    def _converted(
        self, integers: Floats, mode: Laplace, found: SearchResult
    ) -> Search[Profile | None]:
        """From another search, which may have other cuts of angles, or another labelling."""
        constraints, values = self.found.constraints, self.values_of(mode, found)[None]
        centre = into_cell(constraints, self.found.symmetry, off_the_bounds(constraints, values))[
            0
        ][0]
        return (
            yield from self.profiler.climb(
                Profile.of(integers, replace(mode, centre=centre)), -np.inf
            )
        )[0]

    def begin(self, integers: Floats, values: Floats, effort: bool | int) -> Search[None]:
        """Search at these integers, and take that search's coordinates."""
        earlier, before = self.modes, getattr(self, "found", None)
        found = self.found = yield from self._search_at(integers, values, effort)
        evaluator = Evaluator(found.constraints, found.noise_sd)
        self.profiler = Profiler(self.target.parameters, evaluator, self.rng)
        profiles = [Profile.of(integers, mode) for mode in found.modes]
        self.searched_widths = profiles[0].log_widths
        if before and (self.part.parameters.periodic.any() or len(found.symmetry.orders)):
            self.modes = []
            for mode in earlier[1:]:
                profile = yield from self._converted(mode.top.integers, mode.top.mode, before)
                profiles += [profile] if profile else []
        elif earlier and _is_same(profiles[0], earlier[0].top):  # whose Hessian is now known
            self.modes = [
                replace(earlier[0], top=replace(earlier[0].top, mode=found.modes[0])),
                *earlier[1:],
            ]
        for profile in profiles:
            yield from self.consider(profile)

    def consider(self, profile: Profile | None) -> Search[None]:
        """Ascend from a profile that may matter, unless a known mode predicts it."""
        best = self.modes[0].top.log_mass if self.modes else -np.inf
        if not profile or profile.log_mass < best - Tuning.NEGLIGIBLE - len(profile.integers):
            return
        if self._has_budget or profile.log_mass > best + Tuning.DIP:
            self._add((yield from self._ascend(profile)))
        # It may be on the way to another mode, and still have a shape or a place of its own.
        if self._matters(profile) and not (yield from self._is_known(profile)):
            self._add((yield from self._with_lines(profile)))

    def _matters(self, profile: Profile) -> bool:
        """Laplace's method errs alike at other integers, but not at another continuous peak."""
        best, margin = self.modes[0].top, Tuning.MAX_LOG_TARGET_DROP
        if np.array_equal(profile.integers, best.integers):
            margin = Tuning.NEGLIGIBLE + self.part.dim * self.found.report.is_product
        return profile.log_mass > best.log_mass - margin

    @property
    def _has_budget(self) -> bool:
        return self.profiler.evaluator.spent < Tuning.PATIENCE

    def _add(self, mode: IntegerMode | None) -> None:
        self.modes = sorted([*self.modes, *filter(None, [mode])], key=lambda each: -each.log_mass)

    def _is_known(self, profile: Profile) -> Search[bool]:
        if any(_is_same(profile, mode.top) for mode in self.modes):
            return True
        changes = [np.count_nonzero(mode.top.integers != profile.integers) for mode in self.modes]
        for index in np.argsort(changes, kind="stable")[: Tuning.WINDOW]:
            if (yield from self._predicts(self.modes[index], profile)):
                return True
        return False

    def _predicts(self, mode: IntegerMode, profile: Profile) -> Search[bool]:
        """Whether its tables give that profile enough weight, at the right place and size."""
        guess, log_mass = mode.predicted(profile.integers, self.modes[0])
        slack = Tuning.WINDOW * (Tuning.DIP + self.found.noise_sd)
        if profile.log_mass > max(log_mass + slack, mode.top.log_mass - Tuning.NEGLIGIBLE):
            return False
        if not self.part.dim:
            return True
        stretches = np.linalg.svd(whitened(profile.mode.axes, guess.mode.axes), compute_uv=False)
        if stretches.max() > Tuning.NEAR_ENOUGH / 2 and guess.mode.is_maximum:
            return False
        middle = (guess.mode.centre + profile.mode.centre) / 2
        rows = np.tile(profile.integers, (2, 1)), np.array([guess.mode.centre, middle])
        lowest = (yield from self.profiler.log_targets(*rows)).min()
        return bool(lowest > profile.mode.log_target - slack - self.part.dim / 2)

    def _ascend(self, top: Profile) -> Search[IntegerMode | None]:
        """None if it comes to a mode that is known."""
        count, lines, unchanged, is_new = len(top.integers), {}, 0, True
        for turn in range(count * Tuning.REPEATS):
            if is_new and (yield from self._is_known(top)):
                return None
            line = lines[turn % count] = yield from self.profiler.line(top, turn % count)
            best = max(line.knots, key=lambda knot: knot.log_mass)
            unchanged += 1
            if is_new := best.log_mass > top.log_mass + Tuning.DIP + 3 * self.found.noise_sd:
                # A line with gaps is finest about the value that it began from.
                top, unchanged = best, int(np.all(np.diff(line.values) == 1))
            if unchanged == count:
                break
        return IntegerMode(top, [lines[n] for n in range(count)])

    def _with_lines(self, top: Profile) -> Search[IntegerMode]:
        """Once the budget is spent, each line has one value."""
        count = range(len(top.integers))
        if self._has_budget:
            return IntegerMode(
                top, (yield from together([self.profiler.line(top, n) for n in count]))
            )
        return IntegerMode(
            top, [Line(n, [top], top.integers[n, None], np.array([top.log_mass])) for n in count]
        )

    def restart(self, starts: Floats) -> Search[None]:
        """From each row, in turn climb and take each integer's best value with the rest held."""
        is_integer, profiler = self.target.parameters.integer, self.profiler
        for start in starts:
            best = self.modes[0]
            centre = off_the_bounds(self.found.constraints, start[~is_integer])
            guess = replace(best.top.moved(centre, best.top.log_widths), integers=start[is_integer])
            for _ in range(Tuning.REPEATS):
                profile, _ = yield from profiler.climb(guess, -np.inf)
                if profile is None:
                    break
                guess = yield from self._swept(profile)
                if np.array_equal(guess.integers, profile.integers):
                    break
            yield from self.consider(profile)

    def _swept(self, profile: Profile) -> Search[Profile]:
        steps = np.outer([-1, 1], np.geomspace(1, Tuning.SCALE_RANGE, Tuning.REPEATS)).round()
        for n in self.rng.permutation(len(profile.integers)):
            ends, known = self.profiler.range_of(profile.integers, n), self.modes[0].lines[n].values
            near = (profile.integers[n] + steps.ravel()).clip(*ends)
            near = (
                near[(near >= known[0]) & (near <= known[-1])]
                if np.ptp(ends) > Tuning.HUGE
                else near
            )
            values = np.setdiff1d(near, profile.integers[n])
            rows = np.array([profile.at(n, value).integers for value in values])
            levels = yield from self.profiler.log_targets(
                rows, np.tile(profile.mode.centre, (len(rows), 1))
            )
            if len(rows) and levels.max() > profile.mode.log_target + 3 * self.found.noise_sd:
                mode = replace(profile.mode, log_target=float(levels.max()))
                profile = replace(profile, integers=rows[levels.argmax()], mode=mode)
        return profile

    def look_around(self, try_pairs: bool) -> Search[None]:
        """Measure each heavy mode and its neighbours in full. They may lead to more."""
        measured: list[IntegerMode] = []
        seen: list[IntegerMode] = []  # since the best last changed
        while len(measured) < Tuning.MAX_ANCHORED:
            seen = seen if self.modes[0] in seen else []
            rest = [mode for mode in self.modes if self._matters(mode.top) and mode not in seen]
            if not rest or (seen and not self._has_budget):
                return
            if (mode := rest[0]) not in measured:
                top = yield from self.profiler.with_hessian(mode.top)
                lines = yield from together(
                    [self.profiler.with_hessians(each, top) for each in mode.lines]
                )
                measured.append(IntegerMode(top, lines))
                self.modes[self.modes.index(mode)] = mode = measured[-1]
            seen.append(mode)
            for line in mode.lines:
                heaviest = sorted(line.knots, key=lambda knot: -knot.log_mass)[: Tuning.WINDOW]
                for knot in filter(self._matters, heaviest):
                    yield from self.consider(knot)
            if try_pairs:
                yield from self._try_pairs(mode)

    def _try_pairs(self, best: IntegerMode) -> Search[None]:
        """Two changes may make up for each other, as when either of two terms will do.

        That shows at once, or else in both moving the continuous parameters along one direction.
        """
        top, units, profiler = best.top, np.eye(len(best.lines)), self.profiler
        steps = [side * unit for unit, side in product(units, (-1, 1))]
        steps = [step for step in steps if profiler.is_allowed(top.integers + step)]
        shifts = [
            best.predicted(top.integers + step, best)[0].mode.centre - top.mode.centre
            for step in steps
        ]
        white = (
            whitened(np.array(shifts), top.mode.axes)
            if self.part.dim and steps
            else np.zeros((len(steps), 0))
        )
        overlaps = np.abs(white @ white.T)
        pairs = sorted(combinations(range(len(steps)), 2), key=lambda pair: -overlaps[pair])
        moved = (
            (top.integers + steps[i] + steps[j], overlaps[i, j])
            for i, j in pairs
            if not steps[i] @ steps[j]
        )
        tried = [
            *islice(
                (each for each in moved if profiler.is_allowed(each[0])), Tuning.FIRST_WAVE // 4
            )
        ]
        if not tried:
            return
        guesses, expected = zip(
            *(best.predicted(integers, best) for integers, _ in tried), strict=True
        )
        rows = np.array([g.integers for g in guesses]), np.array([g.mode.centre for g in guesses])
        volumes = np.array([guess.log_mass - guess.mode.log_target for guess in guesses])
        seen = (yield from profiler.log_targets(*rows)) + volumes
        hopes = np.maximum(seen, np.add(expected, [overlap for _, overlap in tried]))
        is_odd = hopes > np.minimum(expected, seen) + Tuning.WINDOW * Tuning.DIP
        is_odd &= hopes > top.log_mass - Tuning.MAX_LOG_TARGET_DROP
        for index in np.flatnonzero(is_odd)[np.argsort(-hopes[is_odd])][: Tuning.REPEATS]:
            yield from self.consider((yield from profiler.climb(guesses[index], top.log_mass))[0])

    def search_widely(self, effort: bool | int) -> Search[None]:
        """At the best integers, and then wherever a parameter is much narrower than it was there.

        One that the best integers switch off may have a peak where it is on, which no climb met.
        """
        top = self.modes[0].top
        self.searched_widths = top.log_widths
        if not (self._narrower() and (yield from self._is_flat(top))):
            yield from self.begin(top.integers, self.values_of(top.mode, self.found), effort)
        for _ in range(Tuning.WINDOW):
            if not (guess := self._narrower()):
                return
            self.searched_widths = np.minimum(self.searched_widths, guess.log_widths)
            if start := (yield from self.profiler.climb(guess, -np.inf))[0]:
                values = self.values_of(start.mode, self.found)
                found = yield from self._search_at(guess.integers, values, effort)
                self.searched_widths = np.minimum(
                    self.searched_widths, Profile.of(guess.integers, found.modes[0]).log_widths
                )
                report = replace(
                    self.found.report,
                    unsettled=self.found.report.unsettled or found.report.unsettled,
                )
                self.found = replace(self.found, report=report)
                for mode in found.modes[: Tuning.MAX_MODES]:
                    yield from self.consider(
                        (yield from self._converted(guess.integers, mode, found))
                    )

    def _narrower(self) -> Profile | None:
        """Nearby integers that bring into play as many parameters as can be, if there are any."""
        best, limits = self.modes[0], self.searched_widths - np.log(Tuning.NEAR_ENOUGH / 2)
        found, least = best.top, limits
        for n, line in enumerate(best.lines):
            near = [
                k for k in line.knots if abs(k.integers[n] - found.integers[n]) <= Tuning.REPEATS
            ]
            knot = max(near, key=lambda knot: (np.sum(knot.log_widths < least), knot.log_mass))
            changed = found.at(n, knot.integers[n])
            if np.any(knot.log_widths < least) and self.profiler.is_allowed(changed.integers):
                found, least = changed, np.minimum(least, knot.log_widths - 1)
        guess = best.predicted(found.integers, best)[0]
        return guess if np.any(guess.log_widths < limits) else None

    def _is_flat(self, top: Profile) -> Search[bool]:
        """Whether these integers leave the likelihood no use for any other parameter."""
        constraints = self.found.constraints
        positions = random_positions(self.part, constraints, Tuning.REPEATS, self.rng)
        rows = np.tile(top.integers, (len(positions), 1))
        log_targets = yield from self.profiler.log_targets(rows, positions)
        levels = log_likelihoods(self.part, constraints, positions, log_targets)
        return bool(are_equal(levels, levels[0]).all())

    def result(self) -> Search[SearchResult]:
        """In the coordinates of the tables, where a mode that the best predicts is part of it."""
        best, *others = self.modes
        modes = [best]
        for mode in others:
            is_heavy = (
                self._matters(mode.top)
                or mode.log_mass > best.log_mass - Tuning.MAX_LOG_TARGET_DROP
            )
            if is_heavy and not (yield from self._predicts(best, mode.top)):
                modes.append(mode)
        parameters, part = self.target.parameters, self.found.constraints
        whole, tables = keep_bounds(parameters), tables_for(modes, parameters)
        for key in ("kinds", "lower", "upper"):
            getattr(whole, key)[tables.continuous] = getattr(part, key)
        constraints = whole._replace(tables=tables)
        peaks = []
        for mode in modes:
            peaks.append((yield from _laplace(mode, best, constraints)))
        report = replace(
            self.found.report,
            peaks=self.found.report.peaks + max(len(modes) - len(self.found.modes), 0),
        )
        symmetry = _among_all(self.found.symmetry, tables.continuous, constraints)
        return SearchResult(constraints, peaks, symmetry, self.found.noise_sd, report)


def _is_same(one: Profile, other: Profile) -> bool:
    return np.array_equal(one.integers, other.integers) and (
        len(one.log_widths) == 0 or distance(one.mode.centre, other.mode) < 2
    )


def _laplace(mode: IntegerMode, best: IntegerMode, constraints: Constraints) -> Search[Laplace]:
    """A normal with the mode's mass, and with the moments in v of its lines."""
    tables, integers, top = constraints.tables, constraints.rules.integers, mode.top
    point = np.empty(len(constraints.kinds))
    point[integers], point[tables.continuous] = top.integers, top.mode.centre
    at_top = undo_tables(tables, integers, point)
    centre, axes = at_top.copy(), np.zeros((len(point), len(point)))
    linear = best.affine(top.integers)[1]
    axes[np.ix_(tables.continuous, tables.continuous)] = top.mode.axes @ np.linalg.inv(linear).T
    grid = np.linspace(-Tuning.WINDOW, Tuning.WINDOW, Tuning.FIRST_WAVE)
    for n, column in enumerate(integers):
        rows = slice(*tables.firsts[n : n + 2])
        cells, thresholds = mode.cell_masses(n, tables.values[rows]), tables.thresholds[rows]
        cell = (np.searchsorted(thresholds, grid, "right") - 1).clip(0, len(cells) - 1)
        normal = np.exp(-0.5 * grid**2)
        weights = np.exp(cells - cells.max())[cell] * normal / np.bincount(cell, normal)[cell]
        centre[column] = np.average(grid, weights=weights + 1e-300)
        variance = np.average((grid - centre[column]) ** 2, weights=weights + 1e-300)
        axes[column, column] = np.sqrt(variance + (grid[1] - grid[0]) ** 2)
    log_target = mode.log_mass - np.linalg.slogdet(axes)[1] - len(integers) * LOG_ROOT_2PI
    if not (yield from Evaluator(constraints).log_target(centre)) > log_target - Tuning.NEGLIGIBLE:
        centre = at_top
    return replace(top.mode, centre=centre, log_target=float(log_target), axes=axes)


def _among_all(symmetry: Symmetry, continuous: Ints, constraints: Constraints) -> Symmetry:
    """A symmetry of the continuous parameters, which leaves the integers as they are."""
    if not len(symmetry.orders):
        return symmetry
    dim, count = len(constraints.kinds), len(symmetry.orders)
    tables = np.tile(np.arange(dim), (count, 1)), np.ones((count, dim)), np.zeros((count, dim))
    rows = np.zeros(dim), np.full(dim, np.inf), constraints.lower.copy(), constraints.upper.copy()
    whole = Symmetry(*tables, *rows, np.zeros(dim))
    for wide, narrow in zip(
        whole, symmetry._replace(orders=continuous[symmetry.orders]), strict=True
    ):
        wide[..., continuous] = narrow
    return whole
