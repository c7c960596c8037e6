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
from core.search.ask_tell import Evaluator, Search
from core.search.bfgs import Laplace
from core.search.initial_points import finite_starts, off_the_bounds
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
        yield from search.restart(
            (yield from finite_starts(target, None, Tuning.REPEATS // 2, rng))
        )
        top = search.modes[0].top
        yield from search.begin(top.integers, search.values_of(top.mode, search.found), effort)
        yield from search.try_pairs()
        yield from search.search_where_narrower()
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
        if profile is None:
            return
        if self.modes:
            margin = Tuning.NEGLIGIBLE + len(profile.integers)
            if profile.log_mass < self.modes[0].top.log_mass - margin:
                return
            for mode in self.modes:
                if (yield from self._predicts(mode, profile)):
                    return
        is_affordable = self.profiler.evaluator.spent < Tuning.PATIENCE
        if not self.modes or is_affordable or profile.log_mass > self.modes[0].top.log_mass + 1:
            new = yield from self._ascend(profile)
        else:
            new = self._beside_the_best(profile)
        self.modes = sorted([*self.modes, *filter(None, [new])], key=lambda mode: -mode.log_mass)

    def _predicts(self, mode: IntegerMode, profile: Profile) -> Search[bool]:
        """Whether its tables give that profile enough weight, and lead to the same place."""
        guess, log_mass = mode.predicted(profile.integers)
        slack = Tuning.WINDOW * (Tuning.DIP + self.found.noise_sd)
        if profile.log_mass > max(log_mass + slack, mode.top.log_mass - Tuning.NEGLIGIBLE):
            return False
        middle = (guess.mode.centre + profile.mode.centre) / 2
        rows = np.tile(profile.integers, (2, 1)), np.array([guess.mode.centre, middle])
        lowest = (yield from self.profiler.log_targets(*rows)).min()
        return bool(lowest > profile.mode.log_target - slack - len(middle) / 2)

    def _ascend(self, top: Profile) -> Search[IntegerMode | None]:
        count, lines, unchanged = len(top.integers), {}, 0
        for turn in range(count * Tuning.REPEATS):
            if any(_is_same(top, mode.top) for mode in self.modes):
                return None
            line = lines[turn % count] = yield from self.profiler.line(top, turn % count)
            best = max(line.knots, key=lambda knot: knot.log_mass)
            unchanged += 1
            if best.log_mass > top.log_mass + Tuning.DIP + 3 * self.found.noise_sd:
                # A line with gaps is finest about the value that it began from.
                top, unchanged = best, int(np.all(np.diff(line.values) == 1))
            if unchanged == count:
                break
        return IntegerMode(top, [lines[n] for n in range(count)])

    def _beside_the_best(self, top: Profile) -> IntegerMode:
        """With the best mode's lines where the integers agree, and else only its own value."""
        best = self.modes[0]
        own = [Line(n, [top], top.integers[n, None], np.zeros(1)) for n in range(len(best.lines))]
        agree = top.integers == best.top.integers
        return IntegerMode(top, [best.lines[n] if agree[n] else own[n] for n in range(len(own))])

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

    def try_pairs(self) -> Search[None]:
        """Two changes may make up for each other, as when either of two terms will do.

        That shows at once, or else in both moving the continuous parameters along one direction.
        """
        best, profiler = self.modes[0], self.profiler
        top, units = best.top, np.eye(len(best.lines))
        steps = [side * unit for unit, side in product(units, (-1, 1))]
        steps = [step for step in steps if profiler.is_allowed(top.integers + step)]
        shifts = [
            best.predicted(top.integers + step)[0].mode.centre - top.mode.centre for step in steps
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
        guesses, expected = zip(*(best.predicted(integers) for integers, _ in tried), strict=True)
        rows = np.array([g.integers for g in guesses]), np.array([g.mode.centre for g in guesses])
        volumes = np.array([guess.log_mass - guess.mode.log_target for guess in guesses])
        seen = (yield from profiler.log_targets(*rows)) + volumes
        hopes = np.maximum(seen, np.add(expected, [overlap for _, overlap in tried]))
        is_odd = (hopes > np.add(expected, Tuning.WINDOW * Tuning.DIP)) & (
            hopes > top.log_mass - Tuning.NEGLIGIBLE
        )
        for index in np.flatnonzero(is_odd)[np.argsort(-hopes[is_odd])][: Tuning.REPEATS]:
            yield from self.consider((yield from profiler.climb(guesses[index], top.log_mass))[0])

    def search_where_narrower(self) -> Search[None]:
        """A parameter that the best integers switch off has not been searched. Where it is on, it
        is narrower, and may have a peak that no climb from here has met."""
        for _ in range(Tuning.WINDOW):
            best, least = self.modes[0], self.searched_widths - np.log(Tuning.NEAR_ENOUGH) / 2
            integers = best.top.integers
            for n, line in enumerate(best.lines):
                near = [k for k in line.knots if abs(k.integers[n] - integers[n]) <= Tuning.REPEATS]
                knot = max(near, key=lambda knot: (np.sum(knot.log_widths < least), knot.log_mass))
                changed = np.where(np.arange(len(integers)) == n, knot.integers[n], integers)
                if np.any(knot.log_widths < least) and self.profiler.is_allowed(changed):
                    integers, least = changed, np.minimum(least, knot.log_widths - 1)
            guess = best.predicted(integers)[0]
            if np.all(guess.log_widths > self.searched_widths - np.log(Tuning.NEAR_ENOUGH) / 2):
                return
            self.searched_widths = np.minimum(self.searched_widths, guess.log_widths)
            if start := (yield from self.profiler.climb(guess, -np.inf))[0]:
                found = yield from self._search_at(
                    integers, self.values_of(start.mode, self.found), True
                )
                unsettled = self.found.report.unsettled or found.report.unsettled
                self.found = replace(
                    self.found, report=replace(self.found.report, unsettled=unsettled)
                )
                for mode in found.modes[: Tuning.MAX_MODES]:
                    yield from self.consider((yield from self._converted(integers, mode, found)))

    def result(self) -> Search[SearchResult]:
        """In the coordinates of the tables, where a mode that the best predicts is part of it."""
        best, *others = self.modes
        modes = [best]
        for mode in others:
            is_heavy = (
                mode.log_mass > best.log_mass - Tuning.NEGLIGIBLE or self.found.report.is_product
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
            peaks.append((yield from _laplace(mode, constraints)))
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


def _laplace(mode: IntegerMode, constraints: Constraints) -> Search[Laplace]:
    """A normal with the mode's mass, and with the moments in v of its lines."""
    tables, integers, top = constraints.tables, constraints.rules.integers, mode.top
    point = np.empty(len(constraints.kinds))
    point[integers], point[tables.continuous] = top.integers, top.mode.centre
    at_top, log_scales = undo_tables(tables, integers, point)
    centre, axes = at_top.copy(), np.zeros((len(point), len(point)))
    axes[np.ix_(tables.continuous, tables.continuous)] = top.mode.axes / np.exp(
        log_scales[tables.continuous]
    )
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
