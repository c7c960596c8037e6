"""The beginning of a run: the search for a start, and the chains' first positions."""

import numpy as np

from core.arrays import Floats
from core.errors import DensityError, InputError
from core.jobs.config import Setup, check_size
from core.jobs.state import Course
from core.kernels.constraints import constrain
from core.kernels.state import ChainState, new_chains
from core.methods.tuner import InitArguments, Tuner, tuner_for
from core.parallel.density_check import TOLERANCE, ULPS
from core.search.ask_tell import AskTell, NoFinitePoint, digests_of
from core.targets.guard import Guard

# Errors at this many points in a row, with no value between, are a mistake in the code.
MAX_ERRORS = 2000


class Opening:
    def __init__(self, setup: Setup, course: Course) -> None:
        self._setup, self._course = setup, course
        rng = np.random.default_rng(setup.seeds()[0])
        start = setup.start.points if setup.start else None
        start = start if course.restart_from is None else course.restart_from
        arguments = InitArguments(setup.target, start, setup.plan.chains, rng)
        search = tuner_for(setup.method).init(setup.method, arguments)
        self._ask_tell = AskTell(search, course.search_digests, course.search_values)

    @property
    def is_found(self) -> bool:
        return self._ask_tell.result is not None

    @property
    def wanted(self) -> Floats:
        """The rows to evaluate next. Last come the first points, whose derived numbers count."""
        if not self.is_found:
            return self._ask_tell.wanted
        tuner, points = self._ask_tell.result
        return constrain(tuner.kernel.constraints, points)[0]

    def count(self, values: Floats, levels: Floats) -> Floats:
        """Note the evaluations, and return the levels with −inf for NaN."""
        course, invalid = self._course, np.isnan(levels)
        course.attempts += len(levels)
        course.search_evaluations += len(levels)
        course.search_invalid += int(invalid.sum())
        if invalid.any():
            course.invalid_value = values[invalid][-1]
        return np.where(invalid, -np.inf, levels)

    def answer(self, values: Floats, levels: Floats) -> None:
        course = self._course
        course.search_digests = np.append(course.search_digests, digests_of(values))
        course.search_values = np.append(course.search_values, levels)
        try:
            if course.search_invalid == course.search_evaluations > MAX_ERRORS:
                raise NoFinitePoint
            self._ask_tell.answer(levels)
        except NoFinitePoint:
            count = course.search_evaluations
            raise DensityError(
                f"log_density was −inf or not a number at all {count:,} points tried: give a "
                f"start at which it is finite, or bounds\n{course.arithmetic_error or ''}".strip()
            ) from None

    def place(
        self, values: Floats, levels: Floats, derived: list[dict[str, float]]
    ) -> tuple[Tuner, ChainState]:
        setup, course = self._setup, self._course
        tuner, points = self._ask_tell.result
        course.derived = [*max(derived, key=lambda numbers: len(numbers))]
        if taken := set(course.derived) & set(setup.target.parameters.names):
            raise InputError(f"the derived name {taken.pop()!r} is a parameter's: choose another")
        check_size(setup.plan, setup.target.dim + len(course.derived), [setup.method])
        if setup.start:
            setup.start.check_extra_names(setup.target.names, course.derived)
        guard = Guard(setup.target, course.derived)
        extras = np.full((len(levels), len(course.derived)), np.nan)
        for row in np.flatnonzero(levels > -np.inf):
            extras[row] = guard.in_order(derived[row], values[row])
        course.is_noisy = not all(
            np.isclose(course.search_values, level, rtol=ULPS * 2.0**-52, atol=TOLERANCE).any()
            for level in levels
        )
        course.search_digests, course.search_values = np.empty(0, np.uint64), np.empty(0)
        log_targets = levels + constrain(tuner.kernel.constraints, points)[1]
        rows = np.column_stack([values, extras, levels])
        return tuner, tuner.init_state(new_chains(setup.seeds()[1:], points, rows, log_targets))
