import pickle

import numpy as np
import pytest

import core
from tests.jobs.runs import assert_same, banana, every_exact_method, every_method, model


@pytest.fixture(scope="module")
def run():
    return core.sample(model(), "adaptive", seed=1)


def test_views_of_the_draws(run):
    assert run.flat.shape == (4 * run.draws.shape[1], 3)
    np.testing.assert_array_equal(run["b"], run.flat[:, 1])
    assert banana(np.array([run.best["a"], run.best["b"]]))[0] == run.log_density.max()
    assert "sum" in run
    assert "c" not in run
    with pytest.raises(core.InputError, match="'c'"):
        run["c"]


def test_the_draws_cannot_be_spoilt(run):
    run.flat[:] = run["a"][:] = np.nan
    assert np.isfinite(run.draws).all()
    with pytest.raises(ValueError, match="read-only"):
        run.draws[0] = 0


def test_an_expectation_is_a_mean_with_its_error(run):
    found, row = run.expectation(lambda x: x[0] + x[1]), run.summary()["sum"]
    assert (found.value, found.error) == pytest.approx((row.mean, row.mcse), rel=0.01)


def test_the_tuned_proposal_can_be_used_again():
    tuned = core.sample("correlated", "adaptive", dim=4, seed=1)
    again = core.sample("correlated", tuned.proposal, dim=4, seed=2, draws=10_000)
    assert again.acceptance_rate == pytest.approx(tuned.acceptance_rate, abs=0.02)
    assert again.proposal == tuned.proposal


@pytest.mark.parametrize("kind", ["corner", "trace", "acf", "tuning"])
def test_one_parameter_can_be_plotted(kind):
    assert core.sample("normal", dim=1, seed=1).plot(kind).axes


@every_exact_method
def test_extended_to_an_ess(method):
    first = core.sample(model(), method, seed=1, ess=400)
    longer = first.extend(ess=2500)
    assert min(row.ess_bulk for row in longer.summary()) >= 2500
    assert first.evaluations < longer.evaluations


@pytest.mark.parametrize("words", [{}, {"draws": 1, "ess": 1}, {"draws": 0}, {"chains": 8}])
def test_wrong_extensions(run, words):
    with pytest.raises(core.InputError):
        run.extend(**words)


def test_caps_of_an_extension_count_from_its_start(run):
    more = run.extend(ess=1e5, max_evaluations=1000).evaluations - run.evaluations
    assert 500 < more <= 1000


@every_method
def test_saved_and_loaded(method, tmp_path):
    run, path = core.sample(model(), method, seed=1, draws=200), tmp_path / "run.mcmc"
    run.save(path)
    with pytest.raises(core.FileError):
        run.save(path)
    loaded = core.load(path).runs[method]
    for copy in (loaded, pickle.loads(pickle.dumps(run))):
        assert_same(copy, run)
        assert repr(copy.summary()) == repr(run.summary())
        assert (copy.method, copy.proposal) == (run.method, run.proposal)
        assert copy.log_evidence == run.log_evidence
    with pytest.raises(core.InputError, match="target="):
        loaded.extend(draws=10)
    assert_same(core.load(path, banana).runs[method].extend(draws=10), run.extend(draws=10))


@every_method
def test_a_run_with_no_draws_can_be_shown_and_saved(method, tmp_path):
    run = core.sample(model(), method, seed=1, max_evaluations=2)
    assert run.flat.shape == (0, 2)
    assert "Not OK" in run._repr_html_()
    run.save(tmp_path / "run.mcmc")
    assert "no" in repr(core.load(tmp_path / "run.mcmc"))


def test_awkward_names_stay_as_they_are(tmp_path):
    names = ["=1+1", "<b>", "θ[1]", "a/b", "chain", "[red]"]
    core.sample(lambda x: -x @ x, "fixed", names=names, seed=1, draws=50).save(tmp_path / "run")
    run = core.load(tmp_path / "run").runs["fixed"]
    assert run.names == names
    assert all(name in repr(run.summary()) for name in names)
    assert "&lt;b&gt;" in run._repr_html_()


@pytest.mark.parametrize(("word", "advice"), [("nwalkers", "4 chains"), ("pool", "give workers")])
def test_the_keywords_of_emcee_are_translated(word, advice):
    with pytest.raises(core.InputError, match=advice):
        core.sample(lambda x: -x @ x, dim=2, **{word: 32})
