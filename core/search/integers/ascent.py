"""Ascents among the integers, which change one at a time to the value with most mass."""

from dataclasses import replace
from itertools import combinations, islice, product

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.proposal.factors import whitened, widths_of
from core.search.ask_tell import Search, together
from core.search.integers.lines import Line, Profile, has_hessian
from core.search.integers.modes import IntegerMode, is_same
from core.search.integers.profiles import Profiler


class Ascents:
    """The modes seen so far, heaviest first, and the ways to more."""

    def __init__(self, profiler: Profiler, is_product: bool) -> None:
        self.profiler, self.is_product = profiler, is_product
        self.noise_sd = profiler.evaluator.noise_sd
        self.dim = len(profiler.evaluator.constraints.kinds)  # of the continuous parameters
        self.modes: list[IntegerMode] = []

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
            margin = Tuning.NEGLIGIBLE + self.dim * self.is_product
        return profile.log_mass > best.log_mass - margin

    @property
    def _has_budget(self) -> bool:
        return self.profiler.evaluator.spent < Tuning.PATIENCE

    def _add(self, mode: IntegerMode | None) -> None:
        self.modes = sorted([*self.modes, *filter(None, [mode])], key=lambda each: -each.log_mass)

    def _is_known(self, profile: Profile) -> Search[bool]:
        if any(is_same(profile, mode.top) for mode in self.modes):
            return True
        changes = [np.count_nonzero(mode.top.integers != profile.integers) for mode in self.modes]
        for index in np.argsort(changes, kind="stable")[: Tuning.WINDOW]:
            if (yield from self._predicts(self.modes[index], profile)):
                return True
        return False

    def _predicts(self, mode: IntegerMode, profile: Profile) -> Search[bool]:
        """Whether its tables give that profile enough weight, at the right place and size."""
        guess, log_mass = mode.predicted(profile.integers, self.modes[0])
        slack = Tuning.WINDOW * (Tuning.DIP + self.noise_sd)
        if profile.log_mass > max(log_mass + slack, mode.top.log_mass - Tuning.NEGLIGIBLE):
            return False
        if not self.dim:
            return True
        stretches = np.linalg.svd(whitened(profile.mode.axes, guess.mode.axes), compute_uv=False)
        if stretches.max() > Tuning.NEAR_ENOUGH / 2 and guess.mode.is_maximum:
            return False
        middle = (guess.mode.centre + profile.mode.centre) / 2
        rows = np.tile(profile.integers, (2, 1)), np.array([guess.mode.centre, middle])
        lowest = (yield from self.profiler.log_targets(*rows)).min()
        return bool(lowest > profile.mode.log_target - slack - self.dim / 2)

    def _ascend(self, top: Profile) -> Search[IntegerMode | None]:
        """None if it comes to a mode that is known."""
        count, lines, unchanged, is_new = len(top.integers), {}, 0, True
        for turn in range(count * Tuning.REPEATS):
            if is_new and (yield from self._is_known(top)):
                return None
            line = lines[turn % count] = yield from self.profiler.line(top, turn % count)
            best = max(line.knots, key=lambda knot: knot.log_mass)
            unchanged += 1
            if is_new := best.log_mass > top.log_mass + Tuning.DIP + 3 * self.noise_sd:
                # A line with gaps is finest about the value that it began from.
                top, unchanged = best, int(np.all(np.diff(line.values) == 1))
            if unchanged == count:
                break
        return IntegerMode(top, [lines[n] for n in range(count)])

    def _with_lines(self, top: Profile) -> Search[IntegerMode]:
        """Once the budget is spent, each line has one value."""
        count = range(len(top.integers))
        lines = [Line(n, [top], top.integers[n, None], np.array([top.log_mass])) for n in count]
        if self._has_budget:
            lines = yield from together([self.profiler.line(top, n) for n in count])
        return IntegerMode(top, lines)

    def restart(self, integers: Floats, position: Floats) -> Search[None]:
        """In turn, climb and take each integer's best value with all else held. That is cheap."""
        top = self.modes[0].top
        guess = replace(top.moved(position, top.log_widths), integers=integers)
        for _ in range(Tuning.REPEATS):
            if not (profile := (yield from self.profiler.climb(guess, -np.inf))[0]):
                return
            guess = yield from self._swept(profile)
            if np.array_equal(guess.integers, profile.integers):
                break
        yield from self.consider(profile)

    def _swept(self, profile: Profile) -> Search[Profile]:
        steps = np.outer([-1, 1], np.geomspace(1, Tuning.SCALE_RANGE, Tuning.REPEATS)).round()
        for n in self.profiler.rng.permutation(len(profile.integers)):
            ends, known = self.profiler.range_of(profile.integers, n), self.modes[0].lines[n].values
            near = profile.integers[n] + steps.ravel()
            near = near.clip(*known[[0, -1]]) if np.ptp(ends) > Tuning.HUGE else near
            values = np.setdiff1d(near.clip(*ends), profile.integers[n])
            rows = np.array([profile.at(n, value).integers for value in values])
            centres = np.tile(profile.mode.centre, (len(rows), 1))
            levels = yield from self.profiler.log_targets(rows, centres)
            if len(rows) and levels.max() > profile.mode.log_target + 3 * self.noise_sd:
                mode = replace(profile.mode, log_target=float(levels.max()))
                profile = replace(profile, integers=rows[levels.argmax()], mode=mode)
        return profile

    def look_around(self, try_pairs: bool) -> Search[None]:
        """Measure each heavy mode and its neighbours in full. They may lead to more."""
        measured: list[IntegerMode] = []
        seen: list[IntegerMode] = []  # since the best, whose tables all follow, last changed
        while len(measured) < Tuning.MAX_ANCHORED:
            seen = seen if seen[:1] == self.modes[:1] else []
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
            if not (seen or mode.pairs):  # the best, whose tables must be final before the rest
                measured.append((yield from self._with_pairs(mode)))
                self.modes[0] = mode = measured[-1]
            seen.append(mode)
            for line in mode.lines:
                heaviest = sorted(line.knots, key=lambda knot: -knot.log_mass)[: Tuning.WINDOW]
                for knot in filter(self._matters, heaviest):
                    yield from self.consider(knot)
            if try_pairs:
                yield from self._try_pairs(mode)

    def _try_pairs(self, mode: IntegerMode) -> Search[None]:
        """Two changes may make up for each other, as when either of two terms will do.

        That shows at once, or else in both acting on one continuous parameter.
        """
        best = self.modes[0]
        if not (pairs := self._pairs(mode)):
            return
        guesses, expected = zip(*(mode.predicted(row, best) for row, *_ in pairs), strict=True)
        rows = np.array([g.integers for g in guesses]), np.array([g.mode.centre for g in guesses])
        volumes = np.array([guess.log_mass - guess.mode.log_target for guess in guesses])
        seen = (yield from self.profiler.log_targets(*rows)) + volumes
        hopes = np.max([seen, expected, [hope for _, hope, _ in pairs]], axis=0)
        is_odd = hopes > np.minimum(expected, seen) + Tuning.WINDOW * Tuning.DIP
        is_odd &= hopes > best.top.log_mass - Tuning.MAX_LOG_TARGET_DROP
        for index in np.flatnonzero(is_odd)[np.argsort(-hopes[is_odd])][: Tuning.REPEATS]:
            yield from self.consider((yield from self.profiler.measured(guesses[index])))

    def _pairs(self, mode: IntegerMode) -> list[tuple[Floats, float, float]]:
        """Integers two steps away, with the log mass that they may have if the steps interact, and
        the most that both steps do to one continuous parameter."""
        top, is_allowed = mode.top, self.profiler.is_allowed
        steps = [side * unit for unit, side in product(np.eye(len(mode.lines)), (-1, 1))]
        steps = [step for step in steps if is_allowed(top.integers + step)]
        singles = [mode.predicted(top.integers + step, mode) for step in steps]
        effects = np.array([_effect(top, single) for single, _ in singles])
        overlaps = np.array([np.minimum(row, effects).max(axis=1, initial=0) for row in effects])
        log_masses = [log_mass for _, log_mass in singles]
        is_strong = overlaps > Tuning.WINDOW * Tuning.DIP
        hopes = np.where(is_strong, np.maximum.outer(log_masses, log_masses), -np.inf)
        order = sorted(combinations(range(len(steps)), 2), key=lambda pair: -overlaps[pair])
        apart = ((i, j) for i, j in order if not steps[i] @ steps[j])
        pairs = (
            (top.integers + steps[i] + steps[j], hopes[i, j], overlaps[i, j]) for i, j in apart
        )
        return [*islice((pair for pair in pairs if is_allowed(pair[0])), Tuning.FIRST_WAVE // 4)]

    def _with_pairs(self, best: IntegerMode) -> Search[IntegerMode]:
        """Where two likely changes move the same parameters, their effects do not simply add."""
        if not has_hessian(best.top.mode):
            return best
        rows = [row for row, _, overlap in self._pairs(best) if overlap > Tuning.SPAN**2]
        guesses = sorted((best.predicted(row, best) for row in rows), key=lambda pair: -pair[1])
        least = best.top.log_mass - Tuning.NEGLIGIBLE
        likely = [guess for guess, log_mass in guesses if log_mass > least]
        searches = map(self.profiler.measured, likely[: Tuning.WINDOW * Tuning.REPEATS])
        found = yield from together([*searches])
        return replace(best, pairs=tuple(filter(None, found)))

    def is_isolated(self, modes: list[IntegerMode]) -> Search[bool]:
        """Whether no jump leaves the best integers, though others may well have mass.

        An equality among them does that. The signs are walls all round, or another such mode.
        """
        best = modes[0]
        drops = np.array([best.drop_along(n) for n in range(len(best.lines))])
        is_stuck = drops > Tuning.NEGLIGIBLE
        has_twin = any(
            np.sum((mode.top.integers != best.top.integers)[is_stuck]) > 1 for mode in modes
        )
        if not has_twin:
            is_stuck = (drops > Tuning.HUGE / 10) & (drops < np.inf)
        if is_stuck.sum() < 2:
            return False
        for row, *_ in self._pairs(best):
            guess = best.predicted(row, best)[0]
            level = yield from self.profiler.log_targets(row[None], guess.mode.centre[None])
            if level[0] > best.top.mode.log_target - Tuning.NEGLIGIBLE:
                is_stuck &= row == best.top.integers
        return bool(is_stuck.sum() > 1)

    def distinct_modes(self) -> Search[list[IntegerMode]]:
        """Those with mass. One that the best predicts is a part of it."""
        best, *others = self.modes
        found = [best]
        for mode in others:
            is_heavy = mode.log_mass > best.log_mass - Tuning.MAX_LOG_TARGET_DROP
            if (is_heavy or self._matters(mode.top)) and not (
                yield from self._predicts(best, mode.top)
            ):
                found.append(mode.apart_from(best))
        return found


def _effect(one: Profile, other: Profile) -> Floats:
    """On each continuous parameter: its shift in widths, and the log of its change in width."""
    if not len(one.log_widths):
        return one.log_widths
    widths = np.array([widths_of(one.mode.axes), widths_of(other.mode.axes)])
    shifts = np.abs(other.mode.centre - one.mode.centre) / widths.max(axis=0)
    return shifts + np.ptp(np.log(widths), axis=0)
