"""The mass at given values of the integers, by Laplace's method over the other parameters.

Holding those others instead would miss every value under which they fit elsewhere.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.search.ask_tell import Evaluator, Result, Search, together
from core.search.bfgs import Laplace, curvature_axes, finite_differences, maximise
from core.search.integers.lines import Line, Profile, has_hessian
from core.targets.parameters import Parameters


def holding(parameters: Parameters, integers: Floats, search: Search[Result]) -> Search[Result]:
    """A search among the continuous parameters. `integers` are one row, or one for each point."""
    try:
        rows = next(search)
        while True:
            points = np.empty((len(rows), len(parameters.slots)))
            points[:, parameters.integer], points[:, ~parameters.integer] = integers, rows
            rows = search.send((yield points))
    except StopIteration as end:
        return end.value


class Profiler:
    def __init__(
        self, parameters: Parameters, evaluator: Evaluator, rng: np.random.Generator
    ) -> None:
        """The evaluator is of the continuous parameters."""
        self.parameters, self.evaluator, self.rng = parameters, evaluator, rng
        self.columns = np.flatnonzero(parameters.integer)
        self._is_free = np.ones(len(evaluator.constraints.kinds), dtype=bool)

    def hold_funnels(self, profile: Profile) -> Search[Profile]:
        """Each climb would slide further down a funnel, so hold the coordinates that lead there."""
        return holding(self.parameters, profile.integers, self._hold_funnels(profile))

    def _hold_funnels(self, profile: Profile) -> Search[Profile]:
        mode, plain = profile.mode, np.diag(np.exp(profile.log_widths))
        place = self.evaluator, mode.centre, mode.log_target
        while not mode.is_maximum and self._is_free.sum() > max(1, len(plain) - Tuning.REPEATS):
            slopes = (yield from finite_differences(*place, plain)).gradient
            self._is_free[np.argmax(np.abs(slopes) * self._is_free)] = False
            mode = (yield from maximise(*place, plain[self._is_free])) or mode
        return profile if self._is_free.all() else replace(profile, mode=self._whole(mode, plain))

    def _whole(self, mode: Laplace, axes: Floats) -> Laplace:
        """A maximum among the free coordinates, with these axes for the held ones."""
        if self._is_free.all():
            return mode
        axes = axes.copy()
        axes[self._is_free] = mode.axes
        return replace(mode, axes=axes, is_maximum=False)

    def is_allowed(self, integers: Floats) -> bool:
        limits, point = self.parameters, np.full(len(self.parameters.slots), np.nan)
        point[self.columns] = integers
        is_outside = np.any((point < limits.lower) | (point > limits.upper))
        return not (is_outside or any(np.any(np.diff(point[g]) <= 0) for g in limits.orderings))

    def range_of(self, integers: Floats, n: int) -> tuple[float, float]:
        """Of the n-th integer, between those that it is ordered with."""
        limits, column = self.parameters, self.columns[n]
        low, high = limits.lower[column], limits.upper[column]
        for group in (group for group in limits.orderings if column in group):
            values = integers[np.searchsorted(self.columns, group)]
            low = values[values < integers[n]].max(initial=low - 1) + 1
            high = values[values > integers[n]].min(initial=high + 1) - 1
        return max(low, -Tuning.FARTHEST_INTEGER), min(high, Tuning.FARTHEST_INTEGER)

    def log_targets(self, integers: Floats, positions: Floats) -> Search[Floats]:
        """For each row of both."""
        searches = [
            holding(self.parameters, row, self.evaluator.log_target(position))
            for row, position in zip(integers, positions, strict=True)
        ]
        return np.array((yield from together(searches)))

    def climb(self, guess: Profile, best: float) -> Search[tuple[Profile | None, float]]:
        """The profile at the guess's integers, if it has mass, and how far the guess was below."""
        return holding(self.parameters, guess.integers, self._climb(guess, best))

    def _climb(self, guess: Profile, best: float) -> Search[tuple[Profile | None, float]]:
        evaluator, position, dim = self.evaluator, guess.mode.centre, len(guess.log_widths)
        first = log_target = yield from evaluator.log_target(position)
        if dim and log_target == -np.inf:  # a wall may move with the integers
            radii = np.geomspace(1, Tuning.SCALE_RANGE**0.5, Tuning.WINDOW)[:, None]
            steps = radii * self.rng.standard_normal((len(radii), dim)) @ guess.mode.axes
            trials = position + np.vstack([steps, -steps])
            levels = yield from evaluator.log_targets(trials)
            position, log_target = trials[levels.argmax()], float(levels.max())
        if log_target == -np.inf:
            return None, 0.0
        start = replace(guess, mode=replace(guess.mode, centre=position, log_target=log_target))
        if not dim:
            return start, 0.0
        start = yield from self._with_widths(start)
        latest = start.mode

        def is_hopeless(log_targets: list[float], position: Floats) -> Search[bool]:
            nonlocal latest
            latest = replace(latest, centre=position, log_target=log_targets[-1])
            yield from ()
            recent = log_targets[-3:]
            hope = Tuning.WINDOW * (recent[-1] - recent[0]) + 2 * Tuning.NEGLIGIBLE
            return len(recent) == 3 and latest.evidence + hope < best

        axes = start.mode.axes
        mode = yield from maximise(
            evaluator, position, log_target, axes[self._is_free], is_hopeless
        )
        found = replace(start, mode=self._whole(mode, axes) if mode else latest)
        if mode and mode.log_target > log_target + Tuning.DIP:
            found = replace(found, log_widths=(yield from self._with_widths(found)).log_widths)
        return found, found.mode.log_target - first

    def _with_widths(self, profile: Profile) -> Search[Profile]:
        mode, plain = profile.mode, np.diag(np.exp(profile.log_widths))
        found = yield from finite_differences(self.evaluator, mode.centre, mode.log_target, plain)
        return profile.moved(mode.centre, profile.log_widths + np.log(found.stretch))

    def with_hessian(self, profile: Profile) -> Search[Profile]:
        """A climb ends before it has learned of a ridge that only these integers open. And its
        centre needs a Newton step, since the errors of many shifts add up."""
        return holding(self.parameters, profile.integers, self._with_hessian(profile))

    def _with_hessian(self, profile: Profile) -> Search[Profile]:
        mode = profile.mode
        for _ in range(Tuning.WINDOW * has_hessian(mode)):
            place = self.evaluator, mode.centre, mode.log_target
            axes, longest = yield from curvature_axes(*place, mode.axes)
            stretch, gradient = yield from finite_differences(*place, axes)
            mode = replace(mode, axes=stretch[:, None] * axes)
            centre = mode.centre + gradient @ mode.axes
            if (log_target := (yield from self.evaluator.log_target(centre))) > mode.log_target:
                mode = replace(mode, centre=centre, log_target=log_target)
            if longest < Tuning.NEAR_ENOUGH:
                break
        return replace(profile, mode=mode)

    def measured(self, guess: Profile) -> Search[Profile | None]:
        """From the guess's centre and widths alone. Its correlations may be far off."""
        plain = replace(guess.mode, axes=np.diag(np.exp(guess.log_widths)))
        found, _ = yield from self.climb(replace(guess, mode=plain), -np.inf)
        return found and (yield from self.with_hessian(found))

    def with_hessians(self, line: Line, top: Profile) -> Search[Line]:
        """At the knots that may have mass. `top` has its own."""
        is_top = [knot.integers[line.n] == top.integers[line.n] for knot in line.knots]
        least = top.log_mass - Tuning.NEGLIGIBLE
        wanted = [i for i, k in enumerate(line.knots) if k.log_mass > least and not is_top[i]]
        knots = [top if same else knot for knot, same in zip(line.knots, is_top, strict=True)]
        measured = yield from together([self.with_hessian(knots[i]) for i in wanted])
        for index, knot in zip(wanted, measured, strict=True):
            knots[index] = knot
        changes = [
            [new.log_mass - old.log_mass] for new, old in zip(knots, line.knots, strict=True)
        ]
        gains = line.between_knots(np.array(changes), line.values)[:, 0]
        return replace(line, knots=knots, log_masses=line.log_masses + gains)

    def line(self, base: Profile, n: int) -> Search[Line]:
        """Climbs at doubling distances and between them, and one evaluation at other values."""
        ends = self.range_of(base.integers, n)
        below, above = yield from together([self._outward(base, n, end) for end in ends])
        line = Line(n, [*below[::-1], base, *above], np.empty(0), np.empty(0))
        line = yield from self._filled((yield from self._bisected(line)), ends)
        heights = np.pad(line.log_masses, 1, constant_values=-np.inf)
        is_top = (heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:])
        is_top &= ~np.isin(line.values, [knot.integers[n] for knot in line.knots])
        tops = line.values[is_top][np.argsort(-line.log_masses[is_top])][: Tuning.WINDOW]
        best, log_masses = line.log_masses.max(), line.log_masses.copy()
        for top, _ in (
            yield from together([self.climb(line.guess(value), best) for value in tops])
        ):
            if top:
                line, log_masses[line.values == top.integers[n]] = line.with_knot(top), top.log_mass
        return replace(line, log_masses=log_masses)

    def _outward(self, base: Profile, n: int, end: float) -> Search[list[Profile]]:
        """Few values may be unordered categories, so each of them gets a climb."""
        origin, knots, light_ones = base.integers[n], [base], 0
        side, distance, best = np.sign(end - origin), 0.0, base.log_mass
        is_open = abs(end) == Tuning.FARTHEST_INTEGER
        while distance < abs(end - origin) and not (is_open and light_ones == Tuning.WINDOW):
            is_level = abs(knots[-1].log_mass - base.log_mass) < Tuning.CONVERGED_GAIN
            step = max(distance * (1 + Tuning.WINDOW * is_level), 1)
            step = 1 if abs(end - origin) <= Tuning.REPEATS else step
            distance = min(distance + step, abs(end - origin))
            knot, _ = yield from self.climb(knots[-1].at(n, origin + side * distance), best)
            knots += [knot] if knot else []
            log_mass = knot.log_mass if knot else -np.inf
            best = max(best, log_mass)
            light_ones = light_ones + 1 if log_mass + np.log(step) < best - Tuning.NEGLIGIBLE else 0
        return knots[1:]

    def _bisected(self, line: Line) -> Search[Line]:
        """Until a straight line between the knots stays on the ridge, wherever there is mass."""
        gaps = list(pairwise(line.knots))
        while len(line.knots) < Tuning.REPEATS**2:
            best, middles = max(knot.log_mass for knot in line.knots), []
            for one, other in gaps:
                low, high = one.integers[line.n], other.integers[line.n]
                mass = max(one.log_mass, other.log_mass) + np.log(high - low)
                if high - low > 1 and mass > best - Tuning.NEGLIGIBLE and len(one.log_widths):
                    middles.append((one, other, line.guess((low + high) // 2)))
            if not middles:
                break
            climbs = yield from together([self.climb(guess, best) for *_, guess in middles])
            gaps = []
            for (one, other, _), (knot, gain) in zip(middles, climbs, strict=True):
                line = line.with_knot(knot) if knot else line
                if knot and gain > Tuning.DIP / Tuning.WINDOW + 3 * self.evaluator.noise_sd:
                    gaps += [(one, knot), (knot, other)]
        return line

    def _filled(self, line: Line, ends: tuple[float, float]) -> Search[Line]:
        """Every value of a range that is short enough. Else a grid, and more between the knots."""
        known = np.array([knot.integers[line.n] for knot in line.knots])
        is_open = np.abs(ends) == Tuning.FARTHEST_INTEGER
        low, high = np.where(is_open, known[[0, -1]] + [-1, 1], ends)
        between = [np.linspace(*pair, Tuning.REPEATS) for pair in pairwise(known)]
        count = Tuning.FIRST_WAVE // (Tuning.REPEATS if is_open.any() else 1)
        values = np.concatenate([np.linspace(low, high, count), *between]).round()
        values = np.setdiff1d(values.clip(*ends), known)
        centres, _, log_volumes = line.interpolated(values)
        integers = np.tile(line.knots[0].integers, (len(values), 1))
        integers[:, line.n] = values
        log_masses = (yield from self.log_targets(integers, centres)) + log_volumes
        values = np.append(values, known)
        log_masses = np.append(log_masses, [knot.log_mass for knot in line.knots])
        return replace(line, values=np.sort(values), log_masses=log_masses[np.argsort(values)])
