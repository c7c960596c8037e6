"""Is this the same density? One check serves workers, resuming and extending.

Stored points are evaluated again. Fresh minus stored is judged against the density's own rounding
and, where two fresh values at one point differ, against its own noise.
"""

import time
from collections.abc import Callable

import numpy as np

from core.arrays import Bools, Floats
from core.parallel.check_points import CheckPoints
from core.targets.guard import Derived, by_column
from core.targets.parameters import Parameters

Evaluate = Callable[[Floats], tuple[Floats, list[Derived]]]

MAX_CALLS, MIN_CALLS = 200, 8
# For solvers and sums on another CPU: a difference that changes no answer, and units of last place.
TOLERANCE, ULPS = 1e-7, 16
# Standard errors. Chance passes this less than once in 100,000 checks of 50 parameters.
MAX_Z = 5.3


def calls_for(seconds_per_call: float) -> int:
    """8 at a minute a call, 41 at a second, and 200 at 20 ms."""
    calls = MIN_CALLS * (60 / max(seconds_per_call, 1e-9)) ** 0.4
    return int(np.clip(calls, MIN_CALLS, MAX_CALLS))


class DensityCheck:
    """Of one density with stored points."""

    def __init__(
        self,
        evaluate: Evaluate,
        parameters: Parameters,
        stored: CheckPoints,
        share: float,
        is_across_processes: bool,
    ) -> None:
        """It spends this `share` of the calls that the density's speed allows, and at least two."""
        self._describe, self._is_across_processes = parameters.describe, is_across_processes
        self._evaluate, self._stored, self._share = evaluate, stored, share
        self._rounding = _rounding(stored.rows[:, -1])
        self._seconds_per_call, self._calls = np.inf, 0

    @property
    def _left(self) -> int:
        return max(2, int(self._share * calls_for(self._seconds_per_call))) - self._calls

    def difference(self) -> str | None:
        """Where the densities differ, and how."""
        stored, fresh = self._stored, self._stored.rows[:0]
        while not stored.is_noisy:
            # In small batches, so that most calls are left to make sure of a difference.
            count = min(max(1, len(fresh)), self._left - 1, len(stored.rows) - len(fresh))
            if count < 1:
                return None
            fresh = np.concatenate([fresh, self._at(np.arange(count) + len(fresh))])
            if len(odd := np.flatnonzero(self._differs(stored.rows[: len(fresh)], fresh))):
                if self._is_repeatable(odd[0], fresh[odd[0]]):
                    return self._described(odd[0], fresh[odd[0]])
                break
        return self._through_noise()

    def _at(self, which: np.ndarray) -> Floats:
        stored, began = self._stored, time.perf_counter()
        values, derived = self._evaluate(stored.points[which])
        # The least, since a first call may compile or load something.
        seconds = (time.perf_counter() - began) / len(which)
        self._seconds_per_call = min(self._seconds_per_call, seconds)
        self._calls += len(which)
        # Other names are as great a difference as can be.
        extras = np.full((len(which), len(stored.derived)), np.inf)
        for row, numbers in zip(extras, map(by_column, derived), strict=True):
            if numbers.keys() == set(stored.derived):
                row[:] = [numbers[name] for name in stored.derived]
        return np.column_stack([stored.points[which], extras, values])

    def _differs(self, one: Floats, other: Floats) -> Bools:
        """Row by row. Of derived numbers, only those known in `one` are compared."""
        floor, dim = self._stored.floor, self._stored.points.shape[1]
        a, b = np.fmax(one[:, -1], floor), np.fmax(other[:, -1], floor)
        with np.errstate(invalid="ignore"):
            differs = (a != b) & ~(np.abs(a - b) <= self._tolerance(a))
        was, now = one[:, dim:-1], other[:, dim:-1]
        is_known = np.isfinite(was) & (np.minimum(a, b) > floor)[:, None]
        if self._is_across_processes:  # one that does not follow the point may name the process
            is_known &= np.any(is_known & (now != now[is_known.argmax(axis=0), :].diagonal()), 0)
        sizes = np.abs(np.where(is_known, was, 0)).max(axis=0, initial=0)
        is_close = np.isclose(now, was, rtol=1e-6, atol=1e-9 * sizes)
        return differs | np.any(is_known & ~is_close, axis=1)

    def _tolerance(self, values: Floats) -> Floats:
        least_unit, precision = self._rounding
        sizes = np.abs(np.where(np.isfinite(values), values, 0))
        # With no draws to set a floor, far points count too, and they are often ill-conditioned.
        depths = np.nan_to_num(np.fmax.reduce(self._stored.rows[:, -1]) - values, posinf=0).clip(0)
        return TOLERANCE * (1 + depths) + ULPS * np.maximum(precision * sizes, least_unit)

    def _is_repeatable(self, index: int, row: Floats) -> bool:
        """A refusal may be a passing failure, and that can take many calls to show."""
        was_or_is_refused = not np.isfinite([row[-1], self._stored.rows[index, -1]]).all()
        for _ in range(max(1, self._left) if was_or_is_refused else np.clip(self._left, 1, 8)):
            again = self._at(np.array([index]))
            if not np.allclose(again[0], row, rtol=1e-13, atol=0, equal_nan=True):
                return False
        return True

    def _through_noise(self) -> str | None:
        """If nothing changed, a proposal's stored value and two fresh ones are exchangeable."""
        stored = self._stored
        if self._left < 2 or len(stored.rows) == 0:
            return None
        first = self._at(np.arange(1))
        count = min((self._left + 1) // 2, len(stored.rows))
        rest = self._at(np.r_[1:count, :count])
        first, second = np.concatenate([first, rest[: count - 1]]), rest[count - 1 :]
        triples = np.column_stack([stored.rows[:count, -1], first[:, -1], second[:, -1]])
        is_finite = np.isfinite(triples)

        is_cut = (is_finite[:, 0] != is_finite[:, 1]) & (np.fmax.reduce(triples, 1) > stored.floor)
        if count >= 20 and is_cut.any() and np.all(is_finite[:, 1] == is_finite[:, 2]):
            return self._described(is_cut.argmax(), first[is_cut.argmax()])

        noise = np.ptp(np.where(is_finite.all(axis=1, keepdims=True), triples[:, 1:], 0), axis=1)
        is_exact = not stored.is_noisy and np.all(noise <= self._tolerance(triples[:, 1]))
        used = np.flatnonzero(is_finite.all(axis=1) & (stored.is_proposal[:count] | is_exact))
        if len(used) == 0:
            return None
        triples, noise = triples[used], noise[used]
        gaps = np.abs(triples[:, 0] - triples[:, 1]) - self._tolerance(triples[:, 0])
        if is_exact:  # only its derived numbers or its failures are random
            has_changed = np.any((gaps > 0) & (triples.max(axis=1) > stored.floor))
        else:
            # Gross enough for few points: chance gives such a ratio about once in 10,000.
            has_changed = 0 < 3 * 1e4 ** (1 / len(used)) * noise.mean() < np.median(gaps)
            has_changed |= gaps.max() > 0 and _largest_z(triples, stored.points[used]) > MAX_Z
        worst = used[gaps.argmax()]
        return self._described(worst, first[worst]) if has_changed else None

    def _described(self, index: int, fresh: Floats) -> str:
        was, now, point = self._stored.rows[index], fresh.copy(), self._stored.points[index]
        now[len(point) : -1] = was[len(point) : -1]
        if self._differs(was[None], now[None])[0]:
            what = f"log_density gives {float(now[-1])!r} in place of {float(was[-1])!r}"
        else:
            what = "log_density gives other derived numbers"
        return f"{what} at {self._describe(point)}"


def _largest_z(triples: Floats, points: Floats) -> float:
    """Permutation tests of the stored values: for a shift, a tilt along any axis, and scatter."""
    offsets = triples - triples.mean(axis=1, keepdims=True)
    squares = offsets**2 - np.mean(offsets**2, axis=1, keepdims=True)
    # Each point counts alike in the test of scatter, or the noisiest would decide it.
    squares /= np.sqrt(np.mean(squares**2, axis=1, keepdims=True)) + 1e-300
    ranks = points.argsort(axis=0).argsort(axis=0) - (len(points) - 1) / 2
    contrasts = np.column_stack([np.ones(len(points)), ranks])
    shifts = offsets[:, 0] @ contrasts / np.sqrt(offsets.var(axis=1) @ contrasts**2 + 1e-300)
    return float(max(np.abs(shifts).max(), squares[:, 0].sum() / np.sqrt(len(points))))


def _rounding(values: Floats) -> tuple[float, float]:
    """The unit that all values are multiples of, and their relative precision.

    The first shows that large terms have cancelled, and the second single precision.
    """
    values = np.unique(np.abs(values[np.isfinite(values) & (values != 0)]))
    if len(values) < 8:  # too few to tell rounding from round numbers
        return 0.0, float(np.finfo(float).eps)
    fractions, exponents = np.frexp(values)
    digits = np.ldexp(fractions, 53).astype(np.int64)
    unit = np.ldexp((digits & -digits).astype(float), exponents - 53).min()
    is_single = np.all(digits % 2**29 == 0) and unit < 2**-8
    return min(float(unit), 1e-4), float(np.finfo(np.float32 if is_single else float).eps)
