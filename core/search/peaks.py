"""The peaks seen so far: climbs that add to them, and the symmetry that joins them."""

from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.kernels.symmetry import no_symmetry
from core.proposal.factors import whitened, widths_of
from core.search import symmetries
from core.search.ask_tell import Averaged, Evaluator, Search, together
from core.search.bfgs import Laplace, maximise
from core.search.merging import distance, same_mode, valley
from core.search.refining import refined


@dataclass(eq=False)
class Peak:
    mode: Laplace
    found_at: int  # evaluations
    hits: int = 1  # climbs that ended on it


class Peaks:
    """Heaviest first. With a symmetry, each peak stands for its orbit, and lies in the cell."""

    def __init__(self, evaluator: Evaluator, first: Laplace, rng: np.random.Generator) -> None:
        self.evaluator, self.rng = evaluator, rng
        self.all = [Peak(first, 0)]
        self.generators: list[symmetries.Map] = []
        self.group = symmetries.identity(len(first.centre))[None]
        self.symmetry = no_symmetry()
        self.is_separable = False
        self._probed: Laplace | None = None

    @property
    def best(self) -> Laplace:
        return self.all[0].mode

    def modes(self, margin: float = np.inf) -> list[Laplace]:
        """Those whose log mass is within the margin of the heaviest."""
        least = self.best.evidence - margin
        return [peak.mode for peak in self.all if not peak.mode.evidence < least]

    def shares(self) -> Floats:
        masses = np.exp(
            np.nan_to_num([mode.evidence - self.best.evidence for mode in self.modes()])
        )
        return masses / masses.sum()

    def unseen_mass(self) -> float:
        """Good-Turing: the peaks never reached weigh about as much as those reached once."""
        once = float(self.shares() @ [peak.hits == 1 for peak in self.all])
        return once / (1 + once)

    def last_discovery(self) -> int:
        """When the latest peak that matters was found."""
        pairs = zip(self.all, self.shares(), strict=True)
        return max((peak.found_at for peak, share in pairs if share > Tuning.MATTERS), default=0)

    def climb_from(self, positions: Floats, hit: int = 1) -> Search[None]:
        """`hit` is 0 for starts that were made from a peak, and so say nothing by returning."""
        positions = symmetries.into_cell(self.evaluator.constraints, self.symmetry, positions)[0]
        log_targets = yield from self.evaluator.log_targets(positions)
        starts = zip(positions, log_targets, strict=True)
        ends = yield from together(
            [self._climb(*start, hit) for start in starts if start[1] > -np.inf]
        )
        for end in sorted((end for end in ends if end), key=lambda end: -end.log_target):
            yield from self.add(end, hit)

    def _climb(self, position: Floats, log_target: float, hit: int) -> Search[Laplace | None]:
        """A climb that begins with the best peak's curvature, and ends once its end is plain."""
        best, known, dim = self.best, self.all[: Tuning.MAX_MODES], len(position)
        centres = np.array([peak.mode.centre for peak in known])
        tops = np.array([peak.mode.log_target for peak in known])
        whiteners = np.array([whitened(np.eye(dim), peak.mode.axes) for peak in known])
        near = Tuning.NEGLIGIBLE + 2 * dim  # below a maximum: well beyond its typical draws

        def should_stop(log_targets: list[float], position: Floats) -> Search[bool]:
            drops = tops - log_targets[-1]
            squares = np.sum(((position - centres)[:, None] @ whiteners) ** 2, axis=(1, 2))
            index = np.argmin(squares)
            peak, drop, expected = known[index], drops[index], squares[index] / 2
            is_explained = abs(drop - expected) < Tuning.DIP
            if is_explained or (
                -Tuning.DIP < drop < near
                and expected < near + 2 * drop
                and (yield from valley(self.evaluator, position, log_targets[-1], peak.mode)) < 0
            ):
                peak.hits += hit
                return True
            if len(log_targets) <= Tuning.WINDOW + 1:
                return False
            # It is given up if its recent pace, kept for as long again, would leave it far below.
            gain = log_targets[-1] - log_targets[-Tuning.WINDOW]
            return drops[0] > near + Tuning.WINDOW * gain or (
                len(log_targets) > Tuning.MAX_ITERATIONS / Tuning.WINDOW and drops[0] > 0
            )

        axes = best.axes if best.is_maximum else np.diag(widths_of(best.axes))
        end = yield from maximise(self.evaluator, position, log_target, axes, should_stop)
        if not (end and end.is_maximum):
            return end
        # Borrowed axes may all cross a stiff direction, so that any point seems a maximum.
        plain = np.diag(widths_of(end.axes))
        again = yield from maximise(self.evaluator, end.centre, end.log_target, plain, should_stop)
        return end if again and again.log_target < end.log_target + Tuning.DIP else again

    def add(self, mode: Laplace, hits: int = 1, is_refined: bool = False) -> Search[None]:
        """Count a climb's end as a hit on a known peak, or as a new one."""
        mode, dim = self._in_cell(mode), len(mode.centre)
        if self.evaluator.noise_sd:  # a climb ends on a lucky value
            mean = yield from Averaged(self.evaluator, Tuning.REPEATS).log_target(mode.centre)
            mode = replace(mode, log_target=mean)
        rank = sum(peak.mode.evidence > mode.evidence for peak in self.all)
        counts = (
            mode.evidence > self.best.evidence - Tuning.NEGLIGIBLE - dim
            or mode.log_target > self.best.log_target
        )
        is_leading = counts and (rank < Tuning.MAX_MODES or mode.log_target > self.best.log_target)
        offsets = whitened(
            np.array([peak.mode.centre for peak in self.all]) - mode.centre, mode.axes
        )
        nearest = self.all[np.argmin(np.nan_to_num(np.sum(offsets**2, axis=1), nan=np.inf))]
        same = None
        if not (mode.is_maximum or self.best.is_maximum):  # two points of one funnel
            same = self.all[0]
        for peak in dict.fromkeys([nearest, self.all[0]]):
            bends = Tuning.WINDOW * (is_leading and not self.is_separable)
            if not same and (yield from same_mode(self.evaluator, mode, peak.mode, bends)):
                same = peak
        if same:
            gain = mode.log_target - same.mode.log_target
            if not (mode.is_maximum and same.mode.is_maximum):
                gain = (mode.evidence - same.mode.evidence) / 2
            if not gain > 2 * Tuning.DIP + 3 * self.evaluator.noise_sd:
                same.hits += hits
                return
        elif not (mode.is_maximum or rank == 0):
            return
        if is_leading and not is_refined:
            before, mode = mode, (yield from refined(self.evaluator, mode, self.rng))
            if distance(mode.centre, before) > 1:  # it went on, perhaps to a known peak
                return (yield from self.add(mode, hits, is_refined=True))
        if same:
            same.mode, same.hits = mode, same.hits + hits
        else:
            self.all.append(Peak(mode, self.evaluator.spent, max(hits, 1)))
        self.all.sort(key=lambda peak: -np.nan_to_num(peak.mode.evidence, nan=-np.inf))

    def merge_rivals(self) -> Search[None]:
        """Test those reached once again, from the other end. Stalls on a ridge seldom repeat."""
        for peak, share in list(zip(self.all, self.shares(), strict=True))[1 : Tuning.MAX_MODES]:
            is_doubtful = peak.hits == 1 and share > Tuning.MATTERS and not self.is_separable
            if is_doubtful and (yield from same_mode(self.evaluator, self.best, peak.mode)):
                self.all.remove(peak)
                self.all[0].hits += 1

    def _in_cell(self, mode: Laplace) -> Laplace:
        constraints = self.evaluator.constraints
        row = symmetries.into_cell(constraints, self.symmetry, mode.centre[None])[1][0]
        return symmetries.image_of(constraints, self.group[row], mode) if row else mode

    def test_separability(self) -> Search[None]:
        """Whether log π(a, b) + log π(a′, b′) = log π(a, b′) + log π(a′, b) among the peaks.

        Then each coordinate has modes of its own, which lines find and the marginal move visits.
        """
        if len(self.all) == 1:
            self.is_separable = False
            return
        modes, dim = self.modes()[: Tuning.REPEATS], len(self.best.centre)
        picked = [modes[index % len(modes)] for index in range(Tuning.REPEATS)]
        one = np.array([m.centre + self.rng.standard_normal(dim) @ m.axes for m in picked])
        other = np.roll(one, 1, axis=0)
        mask = self.rng.permuted(np.tile(np.arange(dim) % 2, (Tuning.REPEATS, 1)), axis=1)
        points = np.vstack([one, np.where(mask, one, other), np.where(mask, other, one)])
        whole, *crossed = (yield from self.evaluator.log_targets(points)).reshape(3, -1)
        self.is_separable = bool(
            np.all(np.abs(whole + np.roll(whole, 1) - sum(crossed)) < Tuning.DIP / Tuning.WINDOW)
        )

    def find_symmetries(self) -> Search[Floats]:
        """Extend the group. Returns images of the peaks under the guesses that it did not take."""
        constraints, best = self.evaluator.constraints, self.best
        guesses: list[symmetries.Map] = []
        if best is not self._probed:
            # A group that was found at a lesser peak may cut this one in two, so build it again.
            guesses, self.generators = self.generators, []
            self.group, self.symmetry = self.group[:1], no_symmetry()
            guesses += yield from symmetries.swaps(self.evaluator, best, self.rng)
            guesses += symmetries.reflections(constraints, best)
        self._probed = best
        rivals = self.modes(Tuning.NEGLIGIBLE)[: Tuning.REPEATS]
        guesses += [symmetries.matching(constraints, best, mode) for mode in rivals[1:]]
        seeds = []
        for g in guesses:
            if (
                np.all(self.group == g, axis=(1, 2)).any()
                or not symmetries.moves(constraints, g, best)[0]
            ):
                continue
            has_room = 2 * len(self.group) <= Tuning.MAX_GROUP
            if has_room and (yield from symmetries.holds(self.evaluator, g, best, self.rng)):
                group = symmetries.closure(constraints, [*self.generators, g])
                # A map that left the mode in place would cut it in two.
                if group is not None and symmetries.moves(constraints, group[1:], best).all():
                    self.generators, self.group = [*self.generators, g], group
                    continue
            seeds.append(symmetries.images(constraints, g, np.array([m.centre for m in rivals])))
        self.fold()
        return np.vstack([np.empty((0, len(best.centre))), *seeds])

    def fold(self) -> None:
        """Bring the peaks into the cell about the best, where the images of one fall together."""
        if not self.generators:
            return
        self.symmetry = symmetries.symmetry_of(self.evaluator.constraints, self.group, self.best)
        kept: list[Peak] = []
        for peak in self.all:
            peak.mode = self._in_cell(peak.mode)
            centres = np.array([other.mode.centre for other in [*kept, peak]])
            squares = np.sum(whitened(centres - peak.mode.centre, peak.mode.axes) ** 2, axis=1)
            if (index := np.argmax(~(squares > 4))) < len(kept):
                kept[index].hits += peak.hits
                kept[index].found_at = min(kept[index].found_at, peak.found_at)
            else:
                kept.append(peak)
        self.all = kept
