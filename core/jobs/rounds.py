"""What happens between pieces, each at its exact step: thinning, tuning, and a look at the ESS."""

from dataclasses import replace

import numpy as np

from core.diagnostics.angles import unwrapped
from core.jobs import stopping
from core.jobs.one_thread import one_thread
from core.jobs.standing import Standing
from core.kernels.space import periods_by_name
from core.kernels.state import no_tallies
from core.methods.tuner import Round
from core.results.store import DrawStore

RETURNED = (
    "The proposal turned out to need more tuning, so the steps before the interruption count as "
    "warm-up, as they would in an unbroken run."
)


def after_piece(run: Standing) -> None:
    store, plan, course = run.store, run.setup.plan, run.course
    is_full = store.count >= run.capacity and store.steps % (2 * store.thin) == 0
    if is_full and run.is_sampling:
        run.tracks = replace(run.tracks, kept=store.coarser(2))
    elif is_full:
        run.tracks = replace(run.tracks, warmup=store.coarser(2))
    with one_thread():
        if course.steps_in_round == course.round.steps:
            _end_round(run)
        is_due = run.is_sampling and run.tracks.kept.steps >= course.next_check
        if is_due and plan.ess and not plan.draws:
            _look(run, plan.ess)


def _warmup_left(run: Standing) -> float:
    plan = run.setup.plan
    if plan.warmup is not None:
        return plan.warmup - run.tracks.steps
    if plan.spends_budget and plan.max_evaluations:
        return max(0, (plan.max_evaluations // 2 - run.course.attempts) // run.calls_per_step)
    return np.inf


def begin_round(run: Standing) -> None:
    tuner, course = run.tuner, run.course
    assert tuner
    if not tuner.settled and _warmup_left(run) == 0:
        _settle(run)
    if tuner.settled:
        course.round = tuner.sampling_round(run.tracks.kept.steps)
    else:
        steps, stride = tuner.warmup_round(_warmup_left(run))
        course.round = Round(int(min(steps, _warmup_left(run))), stride)
    course.steps_in_round, course.trails = 0, []
    course.tallies = no_tallies(run.setup.plan.chains, len(tuner.kernel.betas))


def _end_round(run: Standing) -> None:
    tuner, course, plan, seen = run.tuner, run.course, run.setup.plan, run.seen()
    assert tuner
    assert course.chains
    totals = seen.tallies.totals.sum(axis=0)
    if tuner.settled:
        course.kept_totals = course.kept_totals + totals
        is_fixed = plan.warmup is not None or plan.draws or course.is_delivered
        tuner.review(seen, may_return=not is_fixed and _warmup_left(run) > 0)
        if not tuner.settled:
            _unsettle(run)
    else:
        course.warmup_totals = course.warmup_totals + totals
        tuner.warmup_steps = run.tracks.steps
        course.chains = tuner.learn(course.chains, seen, _warmup_left(run))
        # A warm-up of the user's length goes on, however ready the method is.
        tuner.settled &= plan.warmup is None or _warmup_left(run) == 0
        if tuner.settled:
            _settle(run)
    begin_round(run)


def _settle(run: Standing) -> None:
    tuner, course = run.tuner, run.course
    assert tuner
    assert course.chains
    chains, tuner.settled = tuner.freeze(course.chains, run.seen()), True
    course.chains = chains._replace(block_sums=np.zeros_like(chains.block_sums))
    course.next_check = stopping.first_look(run.setup.plan)


def _unsettle(run: Standing) -> None:
    """The draws so far turn out to have been warm-up."""
    course, tracks, plan = run.course, run.tracks, run.setup.plan
    assert course.chains
    warmup = tracks.warmup.followed_by(tracks.kept, run.capacity)
    kept = DrawStore.empty(plan.chains, warmup.values.shape[2], plan.thin)
    run.tracks = replace(tracks, warmup=warmup, kept=kept)
    if run.has_shown_draws:
        course.notes, run.has_shown_draws = [*course.notes, RETURNED], False
    block_sums = course.chains.values[:, 0] * (warmup.steps % warmup.thin)
    course.chains = course.chains._replace(block_sums=block_sums)
    course.warmup_totals = course.warmup_totals + course.kept_totals
    course.kept_totals, course.expected_steps = np.zeros_like(course.kept_totals), None


def _look(run: Standing, ess: float) -> None:
    tuner, course, kept = run.tuner, run.course, run.tracks.kept
    assert tuner
    periods = periods_by_name(tuner.kernel.space, tuner.names)
    draws = unwrapped(kept.values[:, :, :-1], tuner.names, periods)
    missing = stopping.shortfall(draws, tuner.dim, ess)
    if missing <= 1 and tuner.assess(run.seen()).wants_more:
        missing = 1.3
    run.has_converged = missing <= 1
    if not run.has_converged:
        course.next_check = stopping.next_look(kept.steps, missing)
        course.expected_steps = kept.steps * missing if missing < np.inf else None
