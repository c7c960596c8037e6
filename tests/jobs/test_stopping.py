"""How long a run is, what it counts, and what it keeps."""

import signal
import threading

import numpy as np
import pytest
from scipy.signal import lfilter

import core
from core.jobs.stopping import shortfall
from tests.jobs.runs import banana, every_exact_method, every_method, model


def counted():
    calls = []
    return model(lambda x: calls.append(x) or banana(x)), calls


@every_method
def test_every_call_is_counted_and_inside_the_bounds(method):
    target, calls = counted()
    run = core.sample(target, method, seed=1, ess=500)
    assert run.evaluations == len(calls)
    assert np.min(calls, axis=0)[1] >= 0
    assert run.record.ending == "converged"
    assert run.verdict.ok
    assert min(row.ess_bulk for row in run.summary()) >= 500


def test_the_stopping_rule_waits_for_the_ess_of_squared_deviations():
    """Random signs make an AR(1) series uncorrelated, and leave its squares an ACF of ρ^2k."""
    rng, rho = np.random.default_rng(1), 0.8
    series = lfilter([1], [1, -rho], rng.normal(size=(4, 20_000, 1)), axis=1)
    draws = series * rng.choice([-1, 1], series.shape)
    ess_of_squares = draws.size * (1 - rho**2) / (1 + rho**2)
    assert shortfall(draws, [False], ess=50_000) == pytest.approx(
        0.55 * 50_000 / ess_of_squares, rel=0.1
    )
    assert shortfall(draws, [False], ess=25_000) < 1


@every_exact_method
@pytest.mark.parametrize("cap", [1, 7, 100, 1500])
def test_the_cap_on_evaluations(method, cap):
    target, calls = counted()
    run = core.sample(target, method, seed=1, ess=5000, max_evaluations=cap)
    assert run.evaluations == len(calls) <= cap
    assert run.record.ending == "max_evaluations"
    assert not run.verdict.ok
    assert "raise max_evaluations" in str(run.summary().notes)
    assert run.snapshot().status.evaluations == len(calls)


@every_exact_method
@pytest.mark.parametrize("seed", range(3))
def test_a_run_that_the_cap_ends_short_of_its_goal_can_be_ok(method, seed):
    run = core.sample("normal", method, dim=2, seed=seed, ess=200_000, max_evaluations=100_000)
    assert run.record.ending == "max_evaluations"
    assert run.verdict.ok, run.verdict.reasons


def test_proposals_out_of_bounds_count_against_the_cap():
    run = core.sample("hypercube", core.Fixed(scale=1e6), seed=1, max_evaluations=10_000)
    assert run.record.ending == "max_evaluations"
    assert run.evaluations < 1000


def test_the_cap_on_time():
    run = core.sample("normal", "fixed", seed=1, ess=None, max_time=0.2)
    assert run.record.ending == "max_time"


@every_method
@pytest.mark.parametrize("warmup", [0, 1, 333])
def test_draws_thin_and_warmup(method, warmup):
    words = {"seed": 1, "warmup": warmup, "chains": 3}
    every = core.sample(model(), method, draws=200, **words)
    fifth = core.sample(model(), method, draws=40, thin=5, **words)
    assert every.draws.shape == (3, 200, 3)
    assert every.warmup_draws.shape == (3, warmup, 3)
    np.testing.assert_array_equal(fifth.draws, every.draws[:, 4::5])
    assert (fifth.acceptance_rate, fifth.esjd) == (every.acceptance_rate, every.esjd)


@every_method
def test_one_chain_and_one_draw(method):
    run = core.sample(lambda x: -(x[0] ** 2), method, dim=1, chains=1, draws=1, seed=1)
    assert run.draws.shape == (1, 1, 1)
    assert not run.verdict.ok


def test_rates_are_those_of_the_steps():
    run = core.sample("normal", "fixed", dim=3, seed=1, draws=2000, warmup=10)
    jumps = np.diff(np.hstack([run.warmup_draws[:, -1:], run.draws]), axis=1)
    assert run.acceptance_rate == pytest.approx(jumps.any(axis=2).mean())
    assert run.esjd == pytest.approx((jumps**2).sum(axis=2).mean())


@pytest.mark.parametrize("scale", [2.4, 0.25])
def test_a_run_that_thinned_itself_keeps_its_figures(scale):
    method, words = core.Fixed(scale), {"dim": 1, "seed": 1, "warmup": 100}
    thinned = core.sample("normal", method, ess=None, max_evaluations=3e6, **words)
    whole = core.sample("normal", method, draws=thinned.record.steps, **words)
    assert thinned.thin >= 16
    np.testing.assert_array_equal(thinned.draws, whole.draws[:, thinned.thin - 1 :: thinned.thin])
    assert (thinned.acceptance_rate, thinned.esjd) == (whole.acceptance_rate, whole.esjd)
    assert thinned.summary()["x1"].iact == pytest.approx(whole.summary()["x1"].iact, rel=0.15)


def test_ctrl_c_keeps_the_draws():
    calls = iter(range(10**9))

    def interrupted(x):
        if next(calls) == 20_000:
            signal.raise_signal(signal.SIGINT)
        return banana(x)

    run = core.sample(model(interrupted), "fixed", seed=1, warmup=10, draws=10**6)
    assert run.record.ending == "stopped"
    whole = core.sample(model(), "fixed", seed=1, warmup=10, draws=run.draws.shape[1])
    np.testing.assert_array_equal(run.draws, whole.draws)


def test_stop_does_not_wait_for_a_density_that_hangs():
    calls, hung, released = iter(range(10**9)), threading.Event(), threading.Event()

    def hanging(x):
        if next(calls) == 5000:
            hung.set()
            released.wait()
        return banana(x)

    job = core.start(model(hanging), "fixed", seed=1, warmup=10, draws=10**6)
    hung.wait()
    with pytest.raises(TimeoutError):
        job.wait(0.01)
    job.stop()
    try:
        assert job.wait().draws.size
    finally:
        released.set()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"chains": 0}, "chains"),
        ({"draws": 2.5}, "draws"),
        ({"draws": 10**12}, "fewer draws"),
        ({"thin": 0}, "thin"),
        ({"warmup": -1}, "warmup"),
        ({"seed": -1}, "seed"),
        ({"ess": float("nan")}, "ess"),
        ({"ess": None}, "when to stop"),
        ({"max_time": 0}, "max_time"),
        ({"workers": 0}, "workers"),
        ({"checkpoint": True}, "checkpoint"),
        ({"bound": {}}, "did you mean 'bounds'"),
        ({"method": "adaptiv"}, "did you mean 'adaptive'"),
    ],
)
def test_wrong_keywords(words, message):
    with pytest.raises(core.InputError, match=message):
        core.sample(banana, dim=2, **words)
