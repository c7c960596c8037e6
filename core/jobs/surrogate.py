"""The surrogate's loop: ask, evaluate, commit each answer, learn. Then sample the stand-in."""

import copy
from dataclasses import replace

import joblib
import numpy as np

from core.jobs.learning import Learning
from core.jobs.one_thread import one_thread
from core.jobs.portable import copied
from core.jobs.sampler import Observer, run_sampler
from core.jobs.search import check_derived, no_finite_point, note_evaluations
from core.jobs.state import RunState
from core.parallel.answers import Answers
from core.parallel.scheduler import Scheduler
from core.parallel.workers import Workers
from core.surrogate.batch import Batch
from core.targets.guard import Guard

# With no value after so many calls, or after the first number and so long, it asks for a start.
MIN_WITHOUT_START, MAX_WITHOUT_START, SECONDS_WITHOUT_START = 60, 1500, 600
# Of `max_time`, this is kept for the draws, or a quarter if that is less.
SAMPLING_SECONDS = 10.0


def run_surrogate(
    state: RunState, learning: Learning, scheduler: Scheduler, observer: Observer
) -> str:
    """Returns why the run ended."""
    if state.finished and state.finished.plan_is_unchanged:
        return state.finished.record.ending
    answers = Answers(scheduler)
    while not (ending := _end_of_learning(state, learning, answers)):
        with observer.turn():
            state = copy.copy(state)
            if len(learning.evaluated.waiting):
                learning = _evaluated(state, learning, answers, scheduler)
            else:
                learning = asked(state, learning)
            state.learning, state.finished = learning, None
        observer.report(state)
        observer.checkpoint(at_once=True)

    if learning.learner.design is None:
        return ending
    if state.config is learning.config:
        state = state.without_draws(learning.sampling_config())
        state.guide = learning.learner.design.guide
    with joblib.parallel_config("loky"):  # whatever the user's backend, in this process
        own = Scheduler(Workers(state.config.target, 1))
    own.loaded = scheduler.loaded
    with one_thread():
        sampled = run_sampler(state, own, observer)[1]
    if ending != "passed":
        return ending
    return "hopeless" if sampled == "max_evaluations" else sampled


def _end_of_learning(state: RunState, learning: Learning, answers: Answers) -> str | None:
    """At a cap the calls in hand are waited for, and a batch that is complete is learned from."""
    if learning.learner.ending:
        return "passed" if learning.learner.ending == "passed" else "hopeless"
    if answers.in_hand or not len(learning.evaluated.waiting):
        return None
    if learning.evaluated.calls >= learning.config.cap:
        return "max_evaluations"
    return "max_time" if _is_out_of_time(state, learning, answers) else None


def _is_out_of_time(state: RunState, learning: Learning, answers: Answers) -> bool:
    if not (max_time := learning.config.plan.max_time):
        return False
    reserve = min(SAMPLING_SECONDS, max_time / 4) + answers.seconds_each
    return state.seconds >= max_time - reserve * bool(learning.learner.design)


def asked(state: RunState, learning: Learning) -> Learning:
    """The next batch. It follows from the seed and the answers alone."""
    config, evaluated, learner = learning.config, learning.evaluated, copied(learning.learner)
    count, start = len(evaluated.points), config.start.points if config.start else None
    most = MIN_WITHOUT_START if state.seconds > SECONDS_WITHOUT_START else MAX_WITHOUT_START
    if max(count, learner.batches) > most and not learner.climbs:
        raise no_finite_point(state)
    rng = np.random.default_rng([*config.seeds()[0].generate_state(4), count, learner.batches])
    least = getattr(config.method, "batch", None) or 1
    batch = Batch(config.target, start, evaluated.points, evaluated.log_densities, least, rng)
    with one_thread():
        learner.ask(batch)
    points = np.vstack([evaluated.points[:0], *batch.asked])
    return Learning(config, evaluated.with_asked(points), copied(learner))


def _evaluated(
    state: RunState, learning: Learning, answers: Answers, scheduler: Scheduler
) -> Learning:
    """With the next answers to come back."""
    config, evaluated = learning.config, learning.evaluated
    room = 0 if _is_out_of_time(state, learning, answers) else config.cap - evaluated.calls
    wanted = evaluated.waiting[: int(min(room, len(evaluated.points)))]
    rows, log_densities, derived, outcomes = answers.next(evaluated.points, wanted)
    for index in np.flatnonzero(log_densities > -np.inf):
        if (evaluated.log_densities > -np.inf).any():
            guard = Guard(config.target, evaluated.derived_columns)
            guard.in_order(derived[index], evaluated.points[rows[index]])
        else:
            check_derived(config, derived[index])
    evaluated, checks = (
        evaluated.with_answers(rows, log_densities, derived),
        state.search_evaluations,
    )
    answered = np.column_stack([evaluated.points[rows], log_densities])
    note_evaluations(state, scheduler, outcomes, answered)
    calls = evaluated.calls + state.search_evaluations - checks
    return replace(learning, evaluated=replace(evaluated, calls=calls))
