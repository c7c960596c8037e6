"""The sampler's loop: sample, adapt, check, report, checkpoint.

A run is a search for a start, then rounds of steps. Work is done in chunks of a fraction of a
second, whose length follows the clock. All that changes a draw happens at an exact step.
"""

import copy
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Protocol

import numpy as np

from core.checks.audit import Budget
from core.constants import Tuning
from core.jobs import stopping
from core.jobs.one_thread import one_thread
from core.jobs.search import advance_search, begin_search, note_evaluations, place_chains
from core.jobs.state import Running, RunState
from core.kernels.state import EVALUATIONS, ChainState, empty_statistics
from core.methods.tuner import Phase, Round, Tuner
from core.parallel.scheduler import Scheduler
from core.results.trace import DrawStore
from core.search.ask_tell import AskTell, Search
from core.search.noise import noise_sd

# If the ESS is met and the method asks for more, the run aims to be this many times as long.
EXTRA_LENGTH = 1.3
RESTARTED = (
    "The proposal turned out to need more tuning, so the steps before the interruption count as "
    "warm-up, as they would in an unbroken run."
)


class Observer(Protocol):
    """A job or a study. It ends the run early by raising."""

    def turn(self) -> AbstractContextManager[float]:
        """Waits until a chunk may be worked on, and gives the most steps that it may have."""

    def report(self, state: RunState) -> None: ...
    def checkpoint(self, at_once: bool = False) -> None: ...


def run_sampler(state: RunState, scheduler: Scheduler, observer: Observer) -> tuple[RunState, str]:
    """The last state, and why the run ended."""
    search = None
    while not (ending := stopping.ending(state)):
        with observer.turn() as max_steps:
            state = copy.copy(state)  # so that Stop can take the last one at any moment
            scheduler.check_workers(state.check_points)
            if isinstance(state, Running) and search:
                advance_search(state, search, scheduler)
                search = _after_probes(state, search)
            elif isinstance(state, Running):
                _sample(state, scheduler, max_steps)
                if state.steps_in_round == state.round.steps and state.tuner.is_sampling:
                    _monitor(state)
                elif state.steps_in_round == state.round.steps:
                    search = _after_probes(state, _begin_retuning(state))
                _check_convergence(state)
            elif search is None:
                search = begin_search(state)
            elif search.result is None:
                advance_search(state, search, scheduler)
            else:
                state, search = place_chains(state, search, scheduler), None
                _begin_round(state)
        observer.report(state)
        observer.checkpoint()
    return state, ending


def _sample(state: Running, scheduler: Scheduler, max_steps: float) -> None:
    """Step the chains, at most to the next thing that must happen at its exact step."""
    store, plan, kernel = state.store, state.config.plan, state.tuner.kernel
    calls = plan.chains * len(kernel.betas)  # a chunk is sized as if a trajectory were one call
    limits = [
        max_steps,
        scheduler.affordable(calls),
        state.round.steps - state.steps_in_round,
        np.floor((state.config.cap - state.attempts) / state.most_calls_per_step),
    ]
    if state.tuner.is_sampling and plan.draws:
        limits.append(plan.draws * store.thin - store.steps)
    else:
        until_even = -store.steps % (2 * store.thin)
        limits.append(max(state.capacity * store.thin - store.steps, until_even))
        if state.tuner.is_sampling and plan.ess:
            limits.append(state.next_check - store.steps)

    if (steps := int(min(limits))) > 0:
        chunk, outcomes = scheduler.advance(
            state.derived, kernel, state.request(steps), state.chains, state.statistics
        )
        note_evaluations(state, scheduler, outcomes, chunk.evaluated())
        evaluations = chunk.statistics.totals - state.statistics.totals
        state.attempts += (
            int(evaluations[:, EVALUATIONS].sum()) if kernel.dynamics else steps * calls
        )
        state.chains, state.statistics = chunk.chains, chunk.statistics
        state.steps_in_round += steps
        state.round_traces = state.round_traces + [chunk.trace] * bool(chunk.trace.info.size)
        state.record_output(chunk.output, steps)

    store = state.store
    if store.count >= state.capacity and store.steps % (2 * store.thin) == 0:
        if state.tuner.is_sampling:
            state.trace = replace(state.trace, kept=store.coarser(2))
        else:
            state.trace = replace(state.trace, warmup=store.coarser(2))


@one_thread()
def _monitor(state: Running) -> None:
    """At the end of a round of sampling, see that the kernel copes."""
    tuner, plan = copy.deepcopy(state.tuner), state.config.plan
    state.tuner, state.sampling_totals = tuner, state.sampling_totals + state.round_totals
    is_final = plan.warmup is not None or plan.draws or state.is_delivered
    tuner.monitor(state.round_result(), may_restart=not is_final and _warmup_left(state) > 0)
    if not tuner.is_sampling:
        _return_to_warmup(state)
    _begin_round(state)


@one_thread()
def _begin_retuning(state: Running) -> AskTell:
    """After a round of warm-up. It may call the density, so it is resumed as a search is."""
    return AskTell(_retuned(copy.copy(state)), state.search_digests, state.search_values)


def _retuned(state: Running) -> Search[tuple[Tuner, ChainState]]:
    # As at the end of the round, if this is a replay.
    state.attempts -= int(np.count_nonzero(state.search_digests))
    tuner, left, plan = copy.deepcopy(state.tuner), _warmup_left(state), state.config.plan
    tuner.warmup_steps = state.trace.steps
    if state.is_noisy:
        tuner.noise_sd = yield from noise_sd(state.chains.values[:, 0, : tuner.dim])
    chains = tuner.update(state.chains, state.round_result(), left)
    rng = np.random.default_rng([*state.config.seeds()[0].generate_state(4), tuner.warmup_steps])
    # Probes may cost half of what warm-up has, or with cause far more.
    most: float = Tuning.PATIENCE + 4 * state.attempts
    if plan.spends_budget:  # leave room for draws. A mere cap has no say in the tuning
        most = min(most, (state.config.cap - state.attempts) / 2)
    usual = max(tuner.warmup_steps * plan.chains / 2, 2 * Tuning.FIRST_WAVE)
    yield from tuner.probe(Budget(usual, most), not left, rng)
    if plan.warmup is not None and left > 0:
        tuner.phase = Phase.WARMUP if tuner.is_sampling else tuner.phase  # it is the user's length
    return tuner, tuner.after_probe(chains)


@one_thread()
def _after_probes(state: Running, retuning: AskTell) -> AskTell | None:
    """Go on with the retuned kernel, unless there are still points to evaluate for it."""
    if retuning.result is None:
        return retuning
    state.warmup_totals = state.warmup_totals + state.round_totals
    state.search_digests, state.search_values = np.empty(0, np.uint64), np.empty(0)
    state.tuner, state.chains = retuning.result
    if state.tuner.is_sampling:
        _end_warmup(state)
    _begin_round(state)
    return None


def _check_convergence(state: Running) -> None:
    tuner, plan, kept = state.tuner, state.config.plan, state.trace.kept
    if not (tuner.is_sampling and plan.ess and not plan.draws and kept.steps >= state.next_check):
        return
    with one_thread():
        draws = tuner.as_judged(kept.values[:, :, :-1])
        shortfall = stopping.shortfall(draws, state.config.target.parameters.integer, plan.ess)
        if shortfall <= 1 and tuner.diagnose(state.round_result()).wants_more:
            shortfall = EXTRA_LENGTH
    state.has_converged = shortfall <= 1
    if not state.has_converged:
        state.next_check = stopping.next_check(kept.steps, shortfall)
        state.expected_steps = kept.steps * shortfall if shortfall < np.inf else None


def _warmup_left(state: Running) -> float:
    """In steps. A run that spends a budget gives warm-up at most half of it."""
    plan = state.config.plan
    if plan.warmup is not None:
        return plan.warmup - state.trace.steps
    if plan.spends_budget and plan.max_evaluations:
        return max(0, (plan.max_evaluations // 2 - state.attempts) // state.calls_per_step)
    return np.inf


@one_thread()
def _begin_round(state: Running) -> None:
    tuner, left = state.tuner, _warmup_left(state)
    if not tuner.is_sampling and left == 0:
        _end_warmup(state)
    if tuner.is_sampling:
        state.round = tuner.sampling_round(state.trace.kept.steps)
    else:
        steps, stride = tuner.warmup_round(left)
        state.round = Round(int(min(steps, left)), stride)
    state.steps_in_round, state.round_traces = 0, []
    state.statistics = empty_statistics(state.config.plan.chains, len(tuner.kernel.betas))


def _end_warmup(state: Running) -> None:
    chains = state.tuner.finalize(state.chains, state.round_result())
    state.tuner.phase = Phase.SAMPLING
    state.chains = chains._replace(block_sums=np.zeros_like(chains.block_sums))
    state.next_check = stopping.first_check(state.config.plan)


def _return_to_warmup(state: Running) -> None:
    """The draws so far turn out to have been warm-up."""
    trace, plan = state.trace, state.config.plan
    warmup = trace.warmup.followed_by(trace.kept, state.capacity)
    kept = DrawStore.empty(plan.chains, warmup.values.shape[2], plan.thin)
    state.trace = replace(trace, warmup=warmup, kept=kept)
    block_sums = state.chains.values[:, 0] * (warmup.steps % warmup.thin)
    state.chains = state.chains._replace(block_sums=block_sums)
    state.warmup_totals = state.warmup_totals + state.sampling_totals
    state.sampling_totals, state.expected_steps = np.zeros_like(state.warmup_totals), None
    if state.has_shown_draws:
        state.notes, state.has_shown_draws = [*state.notes, RESTARTED], False
