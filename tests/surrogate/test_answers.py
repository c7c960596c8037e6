"""The surrogate is right from few evaluations where a stand-in can fit, and not ok where not."""

import zlib

import numpy as np
import pytest
from scipy import stats

import core

RNG = np.random.default_rng(0)
Z = RNG.standard_normal((200_000, 4))


def normal(x):
    return -0.5 * np.sum(np.square(x))


def scatter(x):
    """Uniform on (0, 1), and unrelated from one point to the next."""
    return zlib.crc32(x.tobytes()) / 2**32


def fails_now_and_then(x):
    if scatter(x) < 0.1:
        raise FloatingPointError
    return normal(x)


def banana(x):
    return -0.5 * x[0] ** 2 - 2 * (x[1] - 0.5 * x[0] ** 2) ** 2


# Each is a target, exact draws, and the most evaluations that it may take.
FITTING = {
    "far, narrow and wide": (
        core.Target(lambda x: normal((x - [3e5, 1e-5, 0]) / [1e3, 1e-6, 1]), dim=3),
        Z[:, :3] * [1e3, 1e-6, 1] + [3e5, 1e-5, 0],
        300,
    ),
    "banana": (
        core.Target(banana, dim=2),
        np.column_stack([Z[:, 0], Z[:, 0] ** 2 / 2 + Z[:, 1] / 2]),
        500,
    ),
    "peak on a bound": (
        core.Target(lambda x: normal(x + 2), dim=2, bounds=[(0, None), (0, 5)]),
        stats.truncnorm(2, 7, -2).rvs((len(Z), 2), random_state=RNG),
        200,
    ),
    "wall through the peak": (
        core.Target(lambda x: normal(x) if x[0] < x[1] else -np.inf, dim=2),
        np.sort(Z[:, :2]),
        500,
    ),
    "penalty in a corner": (
        core.Target(lambda x: normal(x) if x.min() > 0 else -1e10, dim=2),
        np.abs(Z[:, :2]),
        900,
    ),
    "round wall": (
        core.Target(lambda x: normal(x) if x @ x < 2 else -np.inf, dim=2),
        Z[np.sum(Z[:, :2] ** 2, axis=1) < 2, :2],
        600,
    ),
    "failed calls": (core.Target(fails_now_and_then, dim=3), Z[:, :3], 300),
    "noise": (core.Target(lambda x: normal(x) + 0.5 * scatter(x), dim=3), Z[:, :3], 500),
    "angle across its seam": (
        core.Target(lambda x: 4 * np.cos(x[0]), ["phase"], periodic={"phase": (0, 2 * np.pi)}),
        RNG.vonmises(0, 4, (len(Z), 1)) % (2 * np.pi),
        200,
    ),
    "simplex": (
        core.Target(lambda w: np.log(w) @ [-0.5, 1, 4], ["w"], shapes={"w": 3}, simplex=["w"]),
        RNG.dirichlet([0.5, 2, 5], len(Z)),
        300,
    ),
    "ordered": (core.Target(normal, ["m"], shapes={"m": 4}, ordered=["m"]), np.sort(Z), 300),
    "priors and a fixed value": (
        core.Target(
            lambda x: normal(x[0] - x[2]),
            ["a", "b", "c"],
            priors={"a": stats.norm(0, 1), "b": stats.gamma(3)},
            fixed={"c": 1},
        ),
        np.column_stack([0.5 + Z[:, 0] / 2**0.5, RNG.gamma(3, size=len(Z))]),
        200,
    ),
}


@pytest.mark.parametrize("kind", FITTING)
def test_right_from_few_evaluations(kind):
    target, exact, most = FITTING[kind]
    run = core.sample(target, "surrogate", seed=1)
    assert run.verdict.ok, run.verdict.reasons
    assert run.evaluations <= most
    np.testing.assert_array_less(abs(run.flat.mean(0) - exact.mean(0)), 0.15 * exact.std(0))
    np.testing.assert_allclose(run.flat.std(0), exact.std(0), rtol=0.15)


def funnel(x):
    return -(x[0] ** 2) / 18 - 0.5 * x[1] ** 2 * np.exp(-x[0]) - x[0] / 2


@pytest.mark.parametrize(
    "log_density",
    [
        funnel,
        lambda x: normal(x) + 2 * np.sin(50 * x).sum(),
        lambda x: normal(x) + 8 * scatter(x),
        lambda x: normal(x[0]),
    ],
    ids=["funnel", "rough", "noisy", "improper"],
)
def test_not_ok_where_no_stand_in_fits(log_density):
    run = core.sample(log_density, "surrogate", dim=2, seed=1)
    assert run.record.ending == "hopeless"
    assert run.evaluations < 1500
    assert not run.findings["audit"]["passed"]
    assert 'Use the method "auto"' in run.verdict.reasons[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_ridge_that_goes_on_beyond_the_points_is_not_passed(seed):
    """The stand-in is then right wherever it has mass, so no audit point can show its fault."""
    run = core.sample("rosenbrock", "surrogate", dim=2, seed=seed, max_evaluations=350)
    assert run["x2"].std() < 0.85 * 15.5
    assert not run.findings["audit"]["passed"]


def test_a_low_plateau_that_holds_most_of_a_variance_is_found():
    def log_density(x):
        return np.logaddexp(normal(x[0] / 0.3), -7) + normal(x[1])

    run = core.sample(log_density, "surrogate", bounds=[(-10, 3), (None, None)], seed=1)
    grid = np.linspace(-10, 3, 10_001)
    weights = np.exp(-0.5 * (grid / 0.3) ** 2) + np.exp(-7)
    assert run.verdict.ok
    assert run["x1"].std() == pytest.approx(np.cov(grid, aweights=weights) ** 0.5, rel=0.15)


def test_too_many_dimensions_cost_nothing():
    run = core.sample(normal, "surrogate", dim=31)
    assert run.evaluations == 0
    [reason] = run.verdict.reasons
    assert "31 parameters" in reason


def test_integers_and_replicates_are_refused():
    with pytest.raises(core.InputError, match="no integer such as k"):
        core.sample(normal, "surrogate", names=["k", "x"], integer=["k"])
    with pytest.raises(core.InputError, match="exact method"):
        core.replicate("normal", "surrogate")


def test_failures_that_cut_off_mass_are_not_taken_for_a_wall():
    run = core.sample(lambda x: normal(x) if x[0] < 1 else np.nan, "surrogate", dim=2, seed=1)
    assert any("Return -inf" in reason for reason in run.verdict.reasons)


def test_a_first_climb_that_ends_on_a_lesser_peak_is_not_believed():
    """A frequency has many peaks, each of them nearly normal."""
    t, tried = np.linspace(0, 10, 60), []

    def log_density(x):
        tried.append(x[0])
        return normal((np.sin(x[0] * t) - np.sin(4 * t)) / 0.3)

    for seed in range(4):
        words = {"bounds": [(0.5, 10)], "start": [7.0], "seed": seed}
        tried.clear()
        run = core.sample(log_density, "surrogate", **words)
        assert min(abs(np.array(tried[:20]) - 4)) > 0.3
        if run.verdict.ok:
            assert run["x1"].mean() == pytest.approx(4, abs=0.01)
        else:
            assert "several different peaks" in run.verdict.reasons[0]


def test_the_limit_covers_the_error_and_is_in_every_reported_error():
    """The noise makes the stand-in's error large enough to see beside the Monte Carlo error."""
    target, errors, limits = FITTING["noise"][0], [], []
    for seed in range(5):
        run = core.sample(target, "surrogate", seed=seed, ess=15_000)
        errors.append(max(abs(run.flat.mean(0)).max(), abs(run.flat.std(0) - 1).max()))
        limits.append(run.findings["audit"]["limit"])
    np.testing.assert_array_less(errors, limits)
    assert max(limits) < 0.1
    plain, row = core.summarize(run.draws)["x1"], run.summary()["x1"]
    assert row.mcse == pytest.approx(np.hypot(plain.mcse, limits[-1] * row.sd))
    assert run.expectation(lambda x: x[0]).error > row.mcse
    assert run.efficiency.ess < 1 / limits[-1] ** 2


def test_derived_values_are_kept_only_if_their_stand_ins_pass():
    def log_density(x):
        smooth = {"sum": x.sum(), "pair": np.array([x[0] * x[1], np.sin(x[0])])}
        return normal(x), smooth | {"random": scatter(x), "flag": float(x[0] > 0)}

    run = core.sample(log_density, "surrogate", dim=2, seed=1)
    ratio = core.sample(
        lambda x: (4 * np.log(x[0]) - x[0], {"time": 1 / x[0]}),
        "surrogate",
        bounds=[(0, None)],
        seed=1,
    )
    np.testing.assert_allclose(ratio["time"], 1 / ratio["x1"], rtol=0.02)
    assert run.names == ["x1", "x2", "sum", "pair[0]", "pair[1]"]
    assert np.std(run["sum"] - run["x1"] - run["x2"]) < 0.01
    assert np.std(run["pair"][:, 1] - np.sin(run["x1"])) < 0.05
    assert "derived random and flag" in str(run.summary().notes)
