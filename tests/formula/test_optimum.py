import numpy as np
import pytest
from scipy import stats

import core
from benchmarks.curves import CURVES, least_squares


def noisy(curve, sd, seed=1):
    return curve + np.random.default_rng(seed).normal(0, sd, len(curve))


@pytest.mark.parametrize("name", CURVES)
def test_the_optimum_is_reached_with_no_start(name, estimates):
    curve, data = CURVES[name], CURVES[name].data(seed=2)
    *theta, _ = estimates(f"y ~ {curve.right}", data).values()
    found = np.sum((curve.at(np.array(theta)) - data["y"]) ** 2)
    assert found < least_squares(curve, data["y"]) * (1 + 1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_units_change_only_the_scale_of_the_answer(seed, estimates):
    across, up = 10 ** np.random.default_rng(seed).uniform(-9, 9, 2)
    x = np.linspace(100, 120, 80)
    y = noisy(3 * np.exp(-((x - 113) ** 2) / (2 * 0.8**2)) + 1, 0.1, seed)
    formula = "y ~ a * exp(-(x - m)^2 / (2 * s^2)) + c"
    plain = [*estimates(formula, {"x": x, "y": y}).values()]
    scaled = [*estimates(formula, {"x": x * across, "y": y * up}).values()]
    np.testing.assert_allclose(scaled / np.array([up, across, across, up, up]), plain, rtol=1e-4)
    assert plain[2] == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize("phase", [-2.5, 0.3, 3.0])
def test_a_wave_has_a_positive_amplitude_and_frequency_and_no_alias(phase, estimates):
    t = np.arange(100.0)
    found = estimates(
        "y ~ a * sin(w * t + p)", {"t": t, "y": noisy(2 * np.sin(2.2 * t + phase), 0.1)}
    )
    assert [*found.values()][:3] == pytest.approx([2, 2.2, phase], abs=0.06)


def test_like_terms_are_in_order_unless_the_user_starts_otherwise(estimates):
    t = np.geomspace(0.01, 50, 60)
    data = {"t": t, "y": noisy(2 * np.exp(-t / 9) + 5 * np.exp(-t / 0.5), 0.02)}
    formula = "y ~ a * exp(-t / u) + b * exp(-t / v)"
    assert [*estimates(formula, data).values()][:4] == pytest.approx([5, 0.5, 2, 9], rel=0.05)
    assert estimates(formula, data, start={"u": 10, "v": 1})["u"] == pytest.approx(9, rel=0.05)


def test_a_prior_moves_the_ranges_of_the_other_parameters(estimates):
    x = np.linspace(10, 11, 50)
    data = {"x": x, "y": noisy(1 + 2 * x, 0.1)}
    found = estimates("y ~ a + b * x", data, error=0.1, priors={"b": stats.norm(3, 1e-4)})
    assert [found["a"], found["b"]] == pytest.approx([-9.5, 3], abs=0.05)


def test_integers_and_fixed_values(estimates):
    x = np.linspace(1, 3, 30)
    data = {"x": x, "y": noisy(0.5 * x**3 + 1, 0.05)}
    found = estimates("y ~ a * x^n + c", data, integer=["n"], fixed={"c": 1})
    assert (found["n"], found["c"], found["a"]) == (3, 1, pytest.approx(0.5, abs=0.01))


def test_student_errors_ignore_outliers(decay, estimates):
    y = decay["y"] + 30 * (np.arange(40) % 13 == 7)
    found = estimates("y ~ a * exp(-t / tau)", decay | {"y": y}, family="student")
    assert found["tau"] == pytest.approx(2.5, abs=0.1)


@pytest.mark.parametrize(
    ("formula", "words", "cause"),
    [
        ("y ~ a * exp(-(t - t0) / tau)", {}, "cannot tell a and t0 apart"),
        ("y ~ t", {}, "no parameter"),
        ("y ~ a * t", {"family": "poisson"}, "row 1, and must be a whole count"),
        ("log(y) ~ a * t", {}, "the left side is nan in row"),
        ("y ~ a * log(t)", {}, "not a finite number in every row"),
        ("y ~ a * t", {"error": "t"}, "the error is 0 in row 1"),
        ("y ~ a * t", {"error": "DY"}, "did you mean dy"),
        ("y ~ a * t", {"bounds": {"b": (0, 1)}}, "unknown parameter in bounds: 'b'"),
        ("y ~ a * t", {"bounds": {"a": (1, 0)}}, "bounds of a"),
        ("y ~ a * t", {"priors": {"a": "nrm(0, 1)"}}, "did you mean 'norm'"),
        ("y ~ a * t", {"priors": {"a": stats.norm}}, "the prior of a"),
        ("y ~ a * t", {"fixed": {"noise": 0}}, "fixed noise"),
        ("y ~ a * t", {"shapes": {"a": 2}}, "'shapes'"),
    ],
)
def test_bad_use_is_refused_by_name(formula, words, cause, decay):
    with pytest.raises(core.InputError, match=cause):
        core.from_formula(formula, decay, **words)


def test_a_falling_sigmoid_keeps_its_top_above_its_bottom(estimates):
    x = np.geomspace(0.01, 100, 20)
    data = {"x": x, "y": noisy(100 / (1 + x**1.5), 1)}
    found = estimates("y ~ bottom + (top - bottom) / (1 + (k / x)^h)", data)
    assert (found["top"], found["h"]) == pytest.approx((100, -1.5), rel=0.05)
