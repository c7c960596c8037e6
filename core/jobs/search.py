"""The beginning of a run: the search for a start, and the chains' first positions."""

import numpy as np

from core.arrays import Floats
from core.errors import DensityError, InputError
from core.jobs.config import Config, check_size
from core.jobs.one_thread import one_thread
from core.jobs.state import Running, RunState
from core.kernels.constraints import constrain
from core.kernels.state import empty_statistics, new_chains
from core.methods.tuner import InitArguments, Round, tuner_for
from core.parallel.check_points import KEPT_POINTS
from core.parallel.density_check import TOLERANCE, ULPS
from core.parallel.scheduler import Scheduler
from core.parallel.tasks import Outcome
from core.results.trace import RunTrace
from core.search.ask_tell import AskTell, NoFinitePoint, digests_of
from core.targets.guard import Derived, Guard, by_column
from core.targets.vectorised import CHECK_ROWS

# Errors at this many points in a row, with no value between, are a mistake in the code.
MAX_ERRORS = 2000
MAX_GUIDING_STARTS = 200


def begin_search(state: RunState) -> AskTell:
    """The method's search, brought up to the first point that has no stored value."""
    config = state.config
    start = config.start.points if config.start else None
    if state.guide is not None:
        start = state.guide[:: 1 + len(state.guide) // MAX_GUIDING_STARTS, :-1]
    start = start if state.restart_from is None else state.restart_from
    rng = np.random.default_rng(config.seeds()[0])
    arguments = InitArguments(config.target, start, config.plan.chains, rng, state.guide)
    with one_thread():
        steps = tuner_for(config.method, config.target).init(config.method, arguments)
        search = AskTell(steps, state.search_digests, state.search_values)
    state.min_calls = 1 if search.result is None else config.plan.chains
    return search


def advance_search(state: RunState, search: AskTell, scheduler: Scheduler) -> None:
    """Evaluate some of the points that it asks for."""
    points = search.wanted[: int(min(scheduler.affordable(), state.config.cap - state.attempts))]
    answers = _evaluate(state, scheduler, points)[0]
    state.search_digests = np.append(state.search_digests, digests_of(points))
    state.search_values = np.append(state.search_values, answers)
    try:
        if state.search_invalid == state.search_evaluations > MAX_ERRORS:
            raise NoFinitePoint
        with one_thread():
            search.answer(answers)
    except NoFinitePoint:
        raise no_finite_point(state) from None
    state.min_calls = 1 if search.result is None else state.config.plan.chains


def no_finite_point(state: RunState) -> DensityError:
    return DensityError(
        f"log_density was −inf or not a number at all {state.evaluations:,} points tried: give a "
        f"start at which it is finite, or bounds\n{state.arithmetic_error or ''}".strip()
    )


def check_derived(config: Config, derived: Derived) -> None:
    target, columns = config.target, [*by_column(derived)]
    if taken := {*columns, *derived} & target.parameters.layout.places.keys():
        raise InputError(f"the derived name {taken.pop()!r} is a parameter's: choose another")
    check_size(config.plan, target.dim + len(columns), [config.method])
    if config.start:
        config.start.check_extra_names(target.names, columns)


def place_chains(state: RunState, search: AskTell, scheduler: Scheduler) -> Running:
    """The first positions are evaluated again, for their derived numbers and to detect noise."""
    (tuner, positions), target, plan = search.result, state.config.target, state.config.plan
    points, log_jacobians = constrain(tuner.kernel.constraints, positions)
    log_densities, derived = _evaluate(state, scheduler, points)

    fullest = max(derived, key=lambda values: len(values))
    state.derived = [*by_column(fullest)]
    state.derived_shapes = {k: [*np.shape(value)] for k, value in fullest.items() if np.ndim(value)}
    check_derived(state.config, fullest)
    guard, extras = Guard(target, state.derived), np.full((plan.chains, len(state.derived)), np.nan)
    for row in np.flatnonzero(log_densities > -np.inf):
        extras[row] = guard.in_order(derived[row], points[row])
    state.is_noisy = not all(
        np.isclose(state.search_values, value, rtol=ULPS * 2.0**-52, atol=TOLERANCE).any()
        for value in log_densities
    )
    state.search_digests, state.search_values = np.empty(0, np.uint64), np.empty(0)

    values = np.column_stack([points, extras, log_densities])
    state.trace = RunTrace.empty(plan.chains, target.dim, values.shape[1], plan.thin)
    chains = new_chains(state.config.seeds()[1:], positions, values, log_densities + log_jacobians)
    return Running(
        tuner=tuner,
        chains=tuner.init_state(chains),
        statistics=empty_statistics(plan.chains, len(tuner.kernel.betas)),
        round=Round(0),
        **vars(state),
    )


def note_evaluations(
    state: RunState, scheduler: Scheduler, outcomes: list[Outcome], rows: Floats
) -> None:
    """A vectorised density is checked once, when there first are enough distinct points."""
    is_early = state.config.target.vectorize and len(state.finite_points) < KEPT_POINTS
    is_due = is_early and len(np.unique(state.finite_points[:, :-1], axis=0)) < CHECK_ROWS
    state.note_evaluations(outcomes, rows)
    if is_due and len(points := np.unique(state.finite_points[:, :-1], axis=0)) >= CHECK_ROWS:
        state.search_evaluations += scheduler.check_vectorised(points[:CHECK_ROWS])


def _evaluate(
    state: RunState, scheduler: Scheduler, points: Floats
) -> tuple[Floats, list[Derived]]:
    """The answers that `points` ask for, with −inf for a log density that is not a number."""
    answers, derived, outcomes = scheduler.evaluate(points)
    points, log_densities = np.asarray(points), answers.reshape(len(points), -1)[:, 0]
    note_evaluations(state, scheduler, outcomes, np.column_stack([points, log_densities]))
    state.attempts += len(points)
    state.search_evaluations += len(points)
    if (is_invalid := np.isnan(log_densities)).any():
        state.search_invalid += int(is_invalid.sum())
        state.invalid_value = points[is_invalid][-1]
        log_densities[is_invalid] = -np.inf
    return answers, derived
