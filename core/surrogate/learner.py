"""What the surrogate evaluates next, and when it has enough. docs/surrogate.md describes it."""

from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats, Ints
from core.surrogate import peaks
from core.surrogate.algebra import whitening_of
from core.surrogate.audit import Audit, Design, audited, designed
from core.surrogate.batch import Batch
from core.surrogate.climb import Climb
from core.surrogate.ends import UNSEEN
from core.surrogate.evaluations import usual_depth
from core.surrogate.population import population_of
from core.surrogate.stand_in import NEAR, Fit, fitted_stand_in
from core.surrogate.tails import Probes, probes_of

# A quadratic in more dimensions has too many terms to learn and audit within MAX_POINTS.
MAX_DIM, MAX_POINTS = 30, 2000
# In all, with the climbs.
MAX_CALLS = 3500
# An audit passes under this limit, if the one before it was under the second. That guards against
# stopping on a lucky batch.
TOLERANCE, EARLIER_TOLERANCE = 0.1, 0.4
# With a larger rms the weights π/π̂ are too uneven for a standard error to be believed.
MAX_RMS = 0.6
# Under this rms what is left to mend is in the tails.
CLOSE_RMS = 0.12
# A peak is nearly normal if the third audit's rms is under this.
NORMAL_RMS = 0.5
# An audit has at least this share of the points before it, so that few fits are needed.
GROWTH = 0.2
# A batch with an audit is a multiple of the usual workers, so that none of them waits.
USUAL_WORKERS, MIN_AUDIT = 8, 15


@dataclass
class Learner:
    """Its fields are plain data, so that it can be saved between any two batches."""

    batches: int = 0
    climbs: list[Climb] = field(default_factory=list)
    axes: Floats | None = None  # the standard deviations of the peak, as rows
    top: float = -np.inf  # the highest log target when this peak's stand-in was first fitted
    fit: Fit | None = None
    design: Design | None = None  # of the audit of that fit, whose points are the last of `rows`
    is_audited: bool = False  # they have been evaluated
    rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # of all audits of this peak
    audits: list[Audit] = field(default_factory=list)
    probes: Probes | None = None  # of that audit, whose points are the last of `probed`
    probed: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    far_error: float = 0.0  # that they showed
    given_up: int = 0  # the points of audits that came before a higher place was found
    # "passed", or why it gave up: "dimensions", "stalled", "rugged" or "peaks". Empty until then.
    ending: str = ""
    other_peak: Floats | None = None

    def ask(self, batch: Batch) -> None:
        """Learn from all that was evaluated, and either add points to the batch or end."""
        self.batches += 1
        if batch.target.dim > MAX_DIM:
            self.ending = "dimensions"
        elif not (self.climbs or peaks.has_start(batch)):
            peaks.ask_for_start(batch)
        else:
            try:
                self._take_stock(batch)
                self._go_on(batch)
            except np.linalg.LinAlgError:  # as when an improper density has led to an overflow
                self.ending = "stalled"
                batch.asked.clear()

    @property
    def has_passed(self) -> bool:
        if not (self.is_audited and len(self.audits) > 1):
            return False
        earlier, last = self.audits[-2:]
        return last.limit < TOLERANCE and last.rms < MAX_RMS and earlier.limit < EARLIER_TOLERANCE

    @property
    def _climbing(self) -> list[Climb]:
        return [climb for climb in self.climbs if not climb.is_over]

    def _take_stock(self, batch: Batch) -> None:
        seen = batch.seen
        self.climbs = self.climbs or [peaks.first_climb(batch)]
        if self.design and not self.is_audited:
            rows = self.rows[-len(self.design.weights) :]
            found = batch.log_densities[self.probed]
            self.far_error = self.probes.largest_error(found) if self.probes else 0.0
            self.audits.append(audited(self.design, batch.log_densities[rows], self.far_error))
            self.is_audited = True
        if self.fit and self.axes is not None and seen.top > self.top + usual_depth(seen.dim) / 2:
            # That was not the peak, or not its top.
            if not any(seen.best in climb.rows for climb in self._climbing):
                self.climbs.append(Climb(np.arange(len(seen.depths)), self.axes, stencils=-1))
            self.given_up, self.probes = self.given_up + len(self.rows), None
            self.fit, self.design, self.rows, self.audits = None, None, self.rows[:0], []

    def _go_on(self, batch: Batch) -> None:
        seen = batch.seen
        if len(batch.points) > MAX_CALLS and not self.has_passed:
            self.ending = "stalled"
            return
        self.climbs = [peaks.stepped(climb, batch) for climb in self.climbs]
        if self.fit is None and not any(seen.best in each.rows for each in self._climbing):
            highest = max(reversed(self.climbs), key=lambda climb: climb.tops[-1:])
            self.axes, self.top = highest.axes, seen.top
        if self.axes is not None:
            is_normal = len(self.audits) < 3 or self.audits[2].rms < NORMAL_RMS
            cost = len(self.rows) * (self.has_passed and not self.given_up)
            self.climbs = peaks.with_more_climbs(self.climbs, batch, self.axes, is_normal, cost)
        climbing = self._climbing
        # Where another peak is likely, learning this one may be a waste.
        is_doubted = sum(bool(climb.tops) for climb in self.climbs) > peaks.FEW_CLIMBS
        if len(climbing) > (not is_doubted) or any(seen.best in each.rows for each in climbing):
            return
        is_rugged = peaks.is_rugged(self.climbs, seen)
        if not (self.has_passed or self._has_stalled(seen.dim) or (is_rugged and self.audits)):
            self._ask_for_audit(batch)
        elif not climbing:
            assert self.design
            assert self.axes is not None
            self.other_peak = peaks.unreached_peak(self.climbs, seen, self.axes, self.design.draws)
            self.ending = "passed" if self.has_passed else "stalled"
            self.ending = "peaks" if self.other_peak is not None else self.ending
            self.ending = "rugged" if is_rugged else self.ending

    def _has_stalled(self, dim: int) -> bool:
        """It may have six points for each term of a quadratic, and more as it nears the goal."""
        gaps = (min(each.limit, max(3 * each.rms, 0.3)) for each in self.audits[-5:])
        nearest = min([1.0, *gaps])
        allowed = min(120 + 3 * (dim + 1) * (dim + 2), MAX_POINTS / 2) / max(nearest, 1e-9)
        return bool(self.audits) and self.given_up / 2 + len(self.rows) > min(allowed, MAX_POINTS)

    def _ask_for_audit(self, batch: Batch) -> None:
        """Fit the stand-in again, and choose the points that will test it."""
        seen, dim = batch.seen, batch.seen.dim
        assert self.axes is not None
        high = seen.positions[seen.depths < usual_depth(dim)]
        # As many high points as these would give the same shape if the peak were normal.
        cloud = np.vstack([high, seen.centre + 1.2 * dim**0.5 * np.vstack([self.axes, -self.axes])])
        if len(high) > 3 * dim:
            self.axes = np.linalg.inv(whitening_of(cloud - cloud.mean(axis=0))) / 1.2

        # A deep probe would only bend the process.
        rows = np.append(self.rows, self.probed[seen.depths[self.probed] < NEAR * usual_depth(dim)])
        may_pass = bool(self.audits) and self.audits[-1].limit < EARLIER_TOLERANCE
        is_close = may_pass and self.audits[-1].rms < CLOSE_RMS
        stand_in = fitted_stand_in(batch.target.parameters, seen, cloud, rows, self.fit, is_close)
        population = population_of(stand_in, cloud, seen.top, batch.rng)
        values = seen.coordinates.unwrapped(population.points)
        # Probes that found nothing hold for the next audit too.
        is_due = may_pass and (self.probes is None or self.far_error * UNSEEN > TOLERANCE)
        self.probes = probes_of(stand_in, population) if is_due else None
        if self.probes:
            self.probed = np.append(self.probed, batch.ask(self.probes.points))
        total = USUAL_WORKERS * round((self._audit_size(dim) + len(batch.asked)) / USUAL_WORKERS)
        size = max(total - len(batch.asked), MIN_AUDIT, batch.least)
        picks, self.design = designed(population, values, size, batch.rng)
        self.rows = np.append(self.rows, batch.ask(population.points[picks]))
        self.fit, self.is_audited = stand_in.fit, False

    def _audit_size(self, dim: int) -> int:
        """Where more points have stopped helping, as under noise, only a larger audit can pass."""
        size = max(12 + 2 * dim, GROWTH * len(self.rows))
        if len(self.audits) < 3:
            return int(size)
        earlier, _, last = self.audits[-3:]
        is_level = 0.7 * max(earlier.rms, last.limit) < last.rms < MAX_RMS
        needed = last.points * (last.limit / (0.85 * TOLERANCE)) ** 2 if is_level else 0
        return int(max(size, min(needed, len(self.rows) / 2)))
