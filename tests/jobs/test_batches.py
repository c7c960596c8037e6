"""Vectorised densities, and batches spread over more workers than there are chains."""

import threading
import time

import joblib
import numpy as np
import pytest
from scipy import stats

import core
from tests.jobs.runs import assert_same, banana, every_method, model


def bananas(x):
    a, b = x.T
    return -0.5 * a * a - 2 * (b - 1 - 0.3 * a * a) ** 2, {"sum": a + b}


def one_banana(x):
    """By the same arithmetic, so that the values are the same to the last bit."""
    values, derived = bananas(x[None])
    return values[0], {"sum": derived["sum"][0]}


def slow_banana(x):
    time.sleep(0.002)
    return banana(x)


@every_method
def test_vectorising_leaves_the_draws_as_they_were(method):
    plain = core.sample(model(one_banana), method, seed=1, draws=500)
    run = core.sample(model(bananas, vectorize=True), method, seed=1, draws=500)
    np.testing.assert_array_equal(run.draws, plain.draws)
    np.testing.assert_array_equal(run.log_density, plain.log_density)
    np.testing.assert_array_equal(run["sum"], plain["sum"])
    assert 0 <= run.evaluations - plain.evaluations <= 9


def test_calls_are_few_and_every_row_is_counted():
    sizes = []

    def log_density(x):
        sizes.append(len(x))
        return -0.5 * np.sum(x**2, axis=1)

    run = core.sample(log_density, dim=5, vectorize=True, seed=1)
    assert run.verdict.ok
    assert sum(sizes) == run.evaluations > 10 * len(sizes)


def test_named_parameters_come_as_columns_and_priors_are_added():
    def log_likelihood(columns):
        a, b = columns["a"], columns["b"]
        assert a.ndim == b.ndim == 1
        return -0.5 * (a - 2) ** 2 - 0.5 * (b + 2) ** 2

    priors = {"a": stats.norm(), "b": stats.norm()}
    run = core.sample(log_likelihood, priors=priors, named=True, vectorize=True, seed=1, ess=2000)
    np.testing.assert_allclose(run.flat.mean(axis=0), [1, -1], atol=0.06)


def test_no_row_is_outside_the_bounds():
    def log_density(x):
        assert (x > 0).all()
        return -x[:, 0]

    run = core.sample(log_density, dim=1, bounds=[(0, None)], vectorize=True, seed=1)
    assert run.flat.mean() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("pretender", "cause"),
    [
        (lambda x: -np.sum(x**2), "a number for each row"),
        (lambda x: -np.sum(x**2, axis=0), "a number for each row"),
        (lambda x: -(x**2), "a number for each row"),
        (lambda x: -np.sum(x**2, axis=1) - np.sum(x**2), "must not affect each other"),
        (lambda x: -np.sum(x[::-1] ** 2, axis=1), "must not affect each other"),
    ],
)
@pytest.mark.parametrize("method", ["auto", "fixed"])
def test_a_function_that_only_pretends_is_refused(pretender, cause, method):
    with pytest.raises(core.DensityError, match=cause):
        core.sample(pretender, method, dim=3, vectorize=True, seed=1, draws=100)


def test_a_vectorised_run_goes_on_from_its_checkpoint(tmp_path):
    target, path = model(bananas, vectorize=True), tmp_path / "run.mcmc"
    core.sample(target, seed=1, draws=200, checkpoint=path)
    resumed = core.sample(target, seed=1, draws=400, checkpoint=path)
    np.testing.assert_array_equal(resumed.draws, core.sample(target, seed=1, draws=400).draws)


def test_two_chains_keep_eight_workers_busy():
    inside, most = set(), [0]

    def log_density(x):
        inside.add(threading.get_ident())
        most.append(len(inside))
        try:
            return slow_banana(x)
        finally:
            inside.discard(threading.get_ident())

    words = {"seed": 1, "chains": 2, "draws": 300}
    with joblib.parallel_config(backend="threading"):
        run = core.sample(model(log_density), workers=8, **words)
    assert max(most[-300:]) > 4
    assert_same(run, core.sample(model(), **words))


def test_batches_on_processes_give_the_same_draws():
    words = {"seed": 1, "chains": 1, "draws": 300}
    assert_same(core.sample(model(slow_banana), workers=2, **words), core.sample(model(), **words))


@pytest.mark.parametrize("chains", [1000, 3000])
def test_very_many_chains_cost_no_more_each(chains):
    run = core.sample("normal", dim=2, chains=chains, seed=1, max_evaluations=400 * chains)
    assert run.verdict.ok
