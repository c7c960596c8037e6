"""`auto` with a gradient, against exact answers."""

import joblib
import numpy as np
import pytest
from scipy import stats

import core
from benchmarks import cases, latent
from tests.jobs.runs import assert_same


def assert_right(case, run, most):
    assert run.verdict.ok, run.verdict
    assert case.error(run.flat) < 1
    assert run.evaluations < most


@pytest.mark.parametrize(
    ("name", "dim", "most"),
    [
        ("funnel", 100, 60_000),
        ("banana", 40, 60_000),
        ("rosenbrock", 40, 300_000),
        ("gamma", 40, 60_000),
        ("student-t", 40, 150_000),
        ("ill-conditioned", 250, 100_000),
        ("mixture", 35, 200_000),
    ],
)
def test_builtins(name, dim, most):
    run = core.sample(name, dim=dim, gradient=True, seed=1)
    assert_right(cases.builtin(name, dim), run, most)


@pytest.mark.parametrize("name", ["weak hierarchy 60", "smooth trend 100"])
def test_centred_models_as_written(name):
    case = latent.case(name)
    assert_right(case, run := core.sample(case.target, seed=1), 80_000)
    assert run.findings["moves"]["nuts"]["evaluations_each"] < 20


def test_the_neck_of_a_funnel_is_reached():
    v = core.sample("funnel", dim=100, gradient=True, seed=2, draws=2000)["x1"]
    assert np.mean(v < -6) == pytest.approx(stats.norm.cdf(-2), rel=0.35)


def test_a_good_q_is_cheaper_than_nuts_and_is_kept():
    run = core.sample("correlated", dim=12, gradient=True, seed=1)
    assert "nuts" not in run.findings["moves"]
    assert run.record.diverging is None
    assert run.evaluations < core.sample("correlated", dim=12, seed=1).evaluations


def test_labellings_beside_nuts():
    def log_density(x):
        one, other = -2 * np.sum((x[:2] - [3, -3]) ** 2), -2 * np.sum((x[:2] - [-3, 3]) ** 2)
        share, value = 1 / (1 + np.exp(other - one)), np.logaddexp(one, other)
        pull = -4 * (x[:2] - (2 * share - 1) * np.array([3, -3]))
        return value - 0.5 * x[2:] @ x[2:], np.append(pull, -x[2:])

    run = core.sample(log_density, dim=35, gradient=True, seed=1)
    assert run.verdict.ok
    assert np.mean(run["x1"] > 0) == pytest.approx(0.5, abs=0.07)


def test_scales_far_from_one_in_many_dimensions():
    scales = np.geomspace(1e-6, 1e6, 220)
    words = {"dim": 220, "gradient": lambda x: (3 - x / scales) / scales, "seed": 1}
    run = core.sample(lambda x: -0.5 * np.sum((x / scales - 3) ** 2), **words)
    assert run.verdict.ok
    assert "only 9 climbs" in str(run.summary().notes)
    np.testing.assert_allclose(run.flat.mean(axis=0) / scales, 3, atol=0.15)


def two_peaks(x):
    """The lighter is at the origin, where every chain would end."""
    near, far = -0.5 * x[0] ** 2, np.log(3) - 0.5 * (x[0] - 15) ** 2
    value = np.logaddexp(near, far)
    return value - 0.5 * x[1:] @ x[1:], np.append(15 * np.exp(far - value) - x[0], -x[1:])


def test_a_second_peak_is_weighed_in_many_dimensions():
    run = core.sample(two_peaks, dim=210, gradient=True, seed=1)
    assert run.verdict.ok
    assert np.mean(run["x1"] > 7) == pytest.approx(0.75, abs=0.07)


def test_a_second_peak_is_reported_in_too_many():
    run = core.sample(two_peaks, dim=1001, gradient=True, seed=1, warmup=5, draws=10)
    assert "several peaks" in str(run.verdict.reasons)


def test_an_integer_that_the_rest_hold_is_not_taken_for_certain():
    def log_density(x):
        """Either value of the flag has half of the mass."""
        sd = 0.1 + 0.4 * x[0]
        return -0.5 * x[1:] @ x[1:] / sd**2 - 220 * np.log(sd), -x / sd**2

    words = {"integer": ["x1"], "bounds": {"x1": (0, 1)}, "start": np.zeros(221), "seed": 1}
    run = core.sample(log_density, dim=221, gradient=True, **words)
    assert "x1 never moved" in str(run.verdict.reasons)


def test_a_warm_up_that_is_too_short_is_named():
    words = {"warmup": 0, "max_evaluations": 30_000, "seed": 1}
    run = core.sample("funnel", dim=40, gradient=True, **words)
    assert "warm-up was too short" in str(run.verdict.reasons)


def test_an_improper_density():
    words = {"dim": 40, "gradient": lambda x: np.append(0, -2 * x[1:]), "seed": 1}
    run = core.sample(lambda x: -x[1:] @ x[1:], max_evaluations=200_000, **words)
    assert not run.verdict.ok


def cliff(x):
    """Beyond 1 the first coordinate falls too steeply for any step."""
    over = max(x[0] - 1, 0)
    return -0.5 * x @ x - 1e12 * over**2, -x - 2e12 * over * (np.arange(len(x)) == 0)


def test_divergences_are_counted_and_distrusted():
    run = core.sample(cliff, core.Auto(search=False), dim=31, gradient=True, seed=1, draws=300)
    assert run.findings["divergences"] == run.record.diverging.sum() > 1
    assert "transitions diverged" in str(run.verdict.reasons)


def test_divergences_are_marked_in_a_file_that_is_read_back(tmp_path):
    run = core.sample(cliff, core.Auto(search=False), dim=31, gradient=True, seed=1, draws=100)
    run.export(tmp_path / "draws.nc")
    read = core.read_chains(tmp_path / "draws.nc")
    pages = (each.plot("trace", parameters=["x1"]) for each in (run, read))
    for page in pages:
        marks = [line for axes in page.axes for line in axes.lines if line.get_marker() == "x"]
        assert sum(len(line.get_xdata()) for line in marks) == run.diverging.sum() > 0


def test_a_covariance_for_cobaya_is_the_targets(tmp_path):
    method = core.Adaptive(proposal="langevin")
    core.sample("normal", method, dim=20, gradient=True, seed=1).export(tmp_path / "run.covmat")
    np.testing.assert_allclose(np.loadtxt(tmp_path / "run.covmat").diagonal(), 1, atol=0.25)


@pytest.mark.parametrize("wall", [-np.inf, -1e10])
def test_a_wall_is_no_divergence(wall):
    def log_density(x):
        return -0.5 * x @ x if x[0] + x[1] < 1 else wall, -x * (x[0] + x[1] < 1)

    run = core.sample(log_density, dim=31, gradient=True, seed=1)
    assert run.verdict.ok
    assert run.findings["divergences"] == 0
    exact = stats.truncnorm(-np.inf, 0.5**0.5, scale=2**0.5)
    assert np.mean(run["x1"] + run["x2"]) == pytest.approx(exact.mean(), abs=0.12)


def funnel(x):
    scaled = x[1:] * np.exp(-x[0])
    value = -(x[0] ** 2) / 2 - 0.5 * scaled @ x[1:] - len(scaled) * x[0] / 2
    return value, np.append(0.5 * scaled @ x[1:] - x[0] - len(scaled) / 2, -scaled), {"v": x[0]}


@pytest.mark.parametrize(
    "target",
    [
        core.Target(funnel, dim=32, gradient=True),
        core.target("ill-conditioned", 210, gradient=True),
    ],
    ids=["searched", "with a Hessian in warm-up"],
)
def test_workers_and_checkpoints_change_no_draw(target, tmp_path):
    words, file = {"seed": 1, "draws": 100}, tmp_path / "run.mcmc"
    plain = core.sample(target, workers=1, **words)
    with joblib.parallel_config("loky"):
        assert_same(core.sample(target, workers=2, **words), plain)
    for cap in np.linspace(0, plain.evaluations, 9)[1:].astype(int).tolist():
        run = core.sample(target, checkpoint=file, max_evaluations=cap, **words)
        assert run.evaluations <= cap
    assert_same(core.sample(target, checkpoint=file, **words), plain)
    longer = core.load(file, target=target).runs["auto"].extend(draws=10)
    np.testing.assert_array_equal(longer.draws[:, :100], plain.draws)


def test_a_frozen_kernel_goes_on_in_another_version(tmp_path, monkeypatch):
    run = core.sample("funnel", dim=40, gradient=True, seed=1, draws=50)
    expected = run.extend(draws=20)
    monkeypatch.setattr("core.jobs.portable._scratch_version", lambda kind: "another")
    np.testing.assert_array_equal(run.extend(draws=20).draws, expected.draws)


def test_a_checkpoint_is_not_resumed_without_its_gradient(tmp_path):
    words = {"dim": 3, "seed": 1, "draws": 20, "checkpoint": tmp_path / "run.mcmc"}
    core.sample("normal", gradient=True, **words)
    with pytest.raises(core.InputError, match="was run with gradient = True"):
        core.sample("normal", **words)
