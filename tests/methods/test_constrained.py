"""Models with simplexes, orderings and integers, against answers that need no MCMC."""

import joblib
import numpy as np
import pytest
from scipy import stats

import core
from benchmarks.constrained import MODELS
from tests.jobs.runs import assert_same, every_exact_method

SLOW = "correlated_flags", "hidden_signal", "two_change_points"


def assert_right(known, run):
    assert run.verdict.ok, run.verdict
    assert known.moment_error(run) < 0.15
    assert known.probability_error(run) < 0.04
    if evidence := run.log_evidence:
        assert evidence.value == pytest.approx(known.log_evidence, abs=0.02 + 4 * evidence.error)


@pytest.mark.parametrize("name", MODELS)
def test_auto(name):
    known = MODELS[name](1)
    run = core.sample(known.target, seed=1)
    assert_right(known, run)
    assert run.log_evidence.error < 0.1
    assert run.evaluations < (
        100_000 if name in SLOW else 40_000 if known.probabilities else 10_000
    )


@pytest.mark.parametrize("method", ["adaptive", "tempering", core.Tempering(learn=False)])
@pytest.mark.parametrize("name", ["mixture", "change_point", "known_sum"])
def test_the_other_methods(name, method):
    known = MODELS[name](1)
    assert_right(known, core.sample(known.target, method, seed=1))


def test_a_value_is_not_certain_just_because_it_is_refused_with_the_rest_held():
    """Under each k the other parameter lies 1,000 of its widths away."""
    target = core.Target(
        lambda x: -0.5 * ((x[1] - x[0] ** 2) / 1e-3) ** 2,
        ["k", "a"],
        priors={"k": stats.binom(4, 0.4)},
    )
    run = core.sample(target, seed=1)
    shares = np.bincount(run["k"]) / len(run["k"])
    np.testing.assert_allclose(shares, stats.binom(4, 0.4).pmf(range(5)), atol=0.04)


def test_a_funnel_beside_an_integer():
    def log_density(x):
        k, v, z = x[0], x[1], x[2:]
        return -(k**2) / 4 - v**2 / 18 - 0.5 * np.sum((z - k) ** 2) * np.exp(-v) - 2 * v

    run = core.sample(log_density, names=["k", "v", "z"], shapes={"z": 4}, integer=["k"], seed=1)
    assert run.verdict.ok
    np.testing.assert_allclose([run["k"].std(), run["v"].std()], [2**0.5, 3], rtol=0.1)


def test_labels_of_a_simplex_switch_with_their_means():
    y = np.random.default_rng(0).normal(np.repeat([-4, 0, 4], [60, 30, 40]))
    target = core.Target(
        lambda p: np.log(np.exp(-0.5 * (y[:, None] - p["mu"]) ** 2) @ p["w"] + 1e-300).sum(),
        shapes={"mu": 3},
        priors={"w": stats.dirichlet([1, 1, 1]), "mu": stats.norm(0, 5)},
        named=True,
    )
    run = core.sample(target, seed=1)
    assert len(run.findings["symmetry"]["orders"]) == 6
    np.testing.assert_allclose(run["w"].mean(axis=0), 1 / 3, atol=0.02)


def test_an_integer_that_nothing_bounds_is_improper():
    run = core.sample(lambda x: -(x[1] ** 2), names=["k", "a"], integer=["k"], seed=1)
    assert "k ran away without end" in run.verdict.reasons[0]


def everything(p):
    miss = p["m"] @ p["w"][:2] - p["k"] / 4
    return -(miss**2) + np.log(p["w"][2]), {"squares": p["m"] ** 2}


def with_every_word(**changes):
    words = {"shapes": {"w": 3, "m": 2}, "simplex": ["w"], "ordered": ["m"], "named": True}
    priors = {"k": stats.poisson(3), "m": stats.norm()}
    return core.Target(everything, ["k", "w", "m"], priors=priors, **words | changes)


@every_exact_method
def test_workers_and_checkpoints_change_no_draw(method, tmp_path):
    words, file = {"seed": 1, "draws": 150, "warmup": 300}, tmp_path / "run.mcmc"
    plain = core.sample(with_every_word(), method, **words)
    with joblib.parallel_config("loky"):
        assert_same(core.sample(with_every_word(), method, workers=2, **words), plain)
    for cap in (plain.evaluations // 4, plain.evaluations - 200, None):
        run = core.sample(with_every_word(), method, checkpoint=file, max_evaluations=cap, **words)
    assert_same(run, plain)
    longer = core.load(file, target=with_every_word()).runs[method].extend(draws=10)
    np.testing.assert_array_equal(longer["squares"], longer["m"] ** 2)
    with pytest.raises(core.InputError, match="was run with ordered"):
        core.sample(with_every_word(ordered=[]), method, checkpoint=file, **words)


@pytest.mark.parametrize("seed", range(10))
def test_a_symmetry_that_holds_at_one_value_only(seed):
    def log_density(x):
        one, mirrored = (-np.sum((x[1:] - [3 * side, -3 * side]) ** 2) / 0.08 for side in (1, -1))
        return np.logaddexp(one, mirrored) if x[0] else one + np.log(0.8)

    bounds = [(0, 1), (-9, 9), (-9, 9)]
    run = core.sample(log_density, names=["k", "a", "b"], integer=["k"], bounds=bounds, seed=seed)
    assert run.verdict.ok
    assert run.log_evidence.value == pytest.approx(np.log(2.8 * 0.08 * np.pi), abs=0.05)


def test_an_integer_that_moves_a_narrow_peak():
    rng = np.random.default_rng(3)
    t = rng.uniform(0, 100, 40)
    y = rng.normal(0.6 * np.sin(2.3 * t), 0.4)
    target = core.Target(
        lambda x: -np.sum((y - 0.6 * np.sin(x[0] * x[1] * t)) ** 2) / 0.32,
        ["harmonic", "frequency"],
        integer=["harmonic"],
        bounds=[(1, 2), (0.5, 5)],
    )
    assert np.mean(core.sample(target, seed=1)["harmonic"] == 2) == pytest.approx(1 / 3, abs=0.04)


@pytest.mark.parametrize("refusal", [-np.inf, -1e10])
def test_integers_that_an_equality_ties_are_not_ok(refusal):
    words = {"integer": ["x1", "x2"], "bounds": [(0, None)] * 2, "start": [10, 8], "seed": 1}
    run = core.sample(lambda x: 0.0 if x @ [2, 5] == 60 else refusal, draws=200, **words)
    assert "an equality ties them" in run.verdict.reasons[0]


def test_a_used_target_with_a_discrete_prior_goes_to_workers():
    target = with_every_word()
    assert core.sample(target, "fixed", draws=20).extend(draws=5, workers=2).draws.shape[1] == 25
