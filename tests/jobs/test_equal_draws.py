"""Neither the workers, nor the clock, nor a break in a run changes a draw."""

from functools import cache

import joblib
import numpy as np
import pytest

import core
from tests.jobs.runs import assert_same, every_exact_method, every_method, model, until

PLANS = {"draws": {"draws": 500, "thin": 3}, "ess": {"ess": 400}}
every_plan = pytest.mark.parametrize("plan", PLANS)


@cache
def plain(method, plan):
    return core.sample(model(), method, seed=1, **PLANS[plan])


@every_method
def test_chains_and_seeds_differ(method):
    run = plain(method, "draws")
    assert len({chain.tobytes() for chain in run.draws}) == 4
    assert not np.array_equal(run.draws, core.sample(model(), method, **PLANS["draws"]).draws)


def test_a_seed_that_was_left_out_is_recorded():
    run = core.sample(model(), "fixed", draws=50)
    assert_same(run, core.sample(model(), "fixed", draws=50, seed=run.seed))


@every_method
@every_plan
@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_two_workers(method, plan, backend):
    with joblib.parallel_config(backend):
        run = core.sample(model(), method, seed=1, workers=2, **PLANS[plan])
    assert_same(run, plain(method, plan))


@every_method
def test_a_compiled_target_on_threads(method):
    target = core.target("banana", 3)
    assert_same(*(core.sample(target, method, seed=2, draws=20_000, workers=n) for n in (1, 3)))


@every_method
@every_plan
def test_stepped_paced_paused_and_watched(method, plan):
    job = core.start(model(), method, seed=1, paused=True, **PLANS[plan])
    assert job.status().evaluations == 0
    steps = 0
    for more in (1, 1, 7, 16, 33):
        job.step(more)
        steps += more
        assert job.snapshot().status.steps == steps
    job.pace(1500)
    job.resume()
    until(lambda: job.snapshot("b").status.steps > 200)
    job.pause()
    job.snapshot()
    job.pace(None)
    job.resume()
    assert_same(job.wait(), plain(method, plan))


@every_method
@every_plan
def test_resumed_in_the_search_in_warm_up_and_after_it(method, plan, tmp_path):
    whole, words = plain(method, plan), {"checkpoint": tmp_path / "run.mcmc", **PLANS[plan]}
    for cap in (1, 3, 30):
        run = core.sample(model(), method, seed=1, max_evaluations=cap, **words)
        assert run.evaluations <= cap
    warmup, steps = whole.record.warmup_steps, 0
    for goal in (warmup // 2 + 1, warmup, warmup + 50):
        job = core.start(model(), method, paused=True, **words)
        job.step(goal - job.status().steps)
        job.stop()
        record = job.wait().record
        assert record.warmup_steps + record.steps == goal > steps
        steps = goal
    assert_same(core.sample(model(), method, **words), whole)
    assert_same(core.sample(model(), method, **words), whole)  # finished, so it is only read


@every_method
def test_extended(method, tmp_path):
    short = core.sample(model(), method, seed=1, draws=200, thin=3)
    assert_same(short.extend(draws=300), plain(method, "draws"))
    assert_same(short.extend(draws=100).extend(draws=200), plain(method, "draws"))
    short.save(tmp_path / "run.mcmc")
    assert short.draws.shape[1] == 200
    longer = core.sample(model(), method, checkpoint=tmp_path / "run.mcmc", **PLANS["draws"])
    assert_same(longer, plain(method, "draws"))


@every_exact_method
def test_extended_after_a_stop_or_a_cap(method):
    job = core.start(model(), method, seed=1, paused=True, **PLANS["ess"])
    job.step(20)
    job.stop()
    assert_same(job.wait().extend(), plain(method, "ess"))
    capped = core.sample(model(), method, seed=1, max_evaluations=700, **PLANS["ess"])
    assert_same(capped.extend(max_evaluations=10**7), plain(method, "ess"))


@every_exact_method
def test_resumed_while_thinning_itself(method, tmp_path):
    words = {"seed": 3, "ess": None, "warmup": 500, "chains": 2}
    whole = core.sample("normal", method, max_evaluations=900_001, **words)
    assert whole.thin > 1
    for cap in (333_333, 666_667, 900_001):
        run = core.sample("normal", method, max_evaluations=cap, checkpoint=tmp_path / "a", **words)
    assert_same(run, whole)


def test_a_proposal_of_ones_own(tmp_path):
    step = core.Proposal(
        lambda x, rng: x + rng.integers(1, 3) * rng.normal(size=2), lambda to, given: 0.0
    )
    method, words = core.Fixed(proposal=step), {"seed": 1, "checkpoint": tmp_path / "run.mcmc"}
    core.sample(model(), method, draws=77, **words)
    resumed = core.sample(model(), method, draws=300, workers=2, **words)
    assert_same(resumed, core.sample(model(), method, seed=1, draws=300))
