import lmfit
import numpy as np
import pytest
from scipy import special

import core

X = np.linspace(0, 4, 12)
Y = 1 + 2 * X + np.random.default_rng(0).normal(0, 0.5, 12)


def line(params, x, y=None):
    return params["a"] + params["b"] * x - y


def line_target(residual=line, weighted=True, **changes):
    params = lmfit.create_params(**{"a": 0.0, "b": 1.0} | changes)
    return core.from_lmfit(residual, params, (X,), {"y": Y}, weighted)


def lmfits_own(residual, params, weighted=True):
    """The walkers of a short run of lmfit's emcee, and its log density at each."""
    options = {"steps": 3, "nwalkers": 12, "seed": 1, "progress": False, "is_weighted": weighted}
    result = lmfit.Minimizer(residual, params).emcee(**options)
    return result.var_names, result.chain[-1], result.lnprob[-1]


@pytest.mark.filterwarnings("ignore::RuntimeWarning:emcee")
@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(
    "form", [lambda r: r, lambda r: r.reshape(3, 4).T, lambda r: r[:6] + 1j * r[6:], list]
)
def test_the_density_is_that_of_lmfits_emcee(form, weighted):
    params = lmfit.Parameters(usersyms={"twice": lambda value: 2 * value})
    params.add("c", 0.7, min=0)
    params.add("k", 3, vary=False)
    params.add("d", 0.4)
    params.add("a", 1.0)
    params.add("b", expr="twice(c) + k / 10")
    params["a"].expr = "b - d"  # it uses one that comes after it

    def residual(params):
        return form(line(params, X, Y))

    target = core.from_lmfit(residual, params, weighted=weighted)
    names, points, expected = lmfits_own(residual, params, weighted)
    assert target.names == names
    assert [target.log_density(point) for point in points] == pytest.approx(expected, rel=1e-12)


def test_unknown_noise_has_the_exact_posterior(agrees):
    run = core.sample(line_target(weighted=False, end={"expr": "a + 4 * b"}), seed=1)
    (b, a), (squares,), *_ = np.polyfit(X, Y, 1, full=True)
    log_noise = 0.5 * (np.log(squares / 2) - special.digamma((len(X) - 2) / 2))
    agrees(run, a=a, b=b, end=a + 4 * b, **{"__lnsigma": log_noise})


def test_the_users_own_noise_keeps_its_bounds_or_its_value():
    bounded = line_target(weighted=False, **{"__lnsigma": {"value": 0, "min": -1, "max": 2}})
    assert (bounded.parameters.lower[-1], bounded.parameters.upper[-1]) == (-1, 2)
    fixed = line_target(weighted=False, **{"__lnsigma": {"value": 0.5, "vary": False}})
    assert fixed.names == ["a", "b"]
    assert fixed.log_density([1, 2]) == bounded.log_density([1, 2, 0.5])


def test_an_expression_is_clipped_to_its_bounds_as_in_lmfit(derived_at):
    target = line_target(c={"expr": "2 * a", "max": 3})
    assert [derived_at(target, a, 0)["c"] for a in (1, 5)] == [2, 3]


@pytest.mark.parametrize(
    ("expr", "bad", "at_four"), [("1 / b", 0, 0.25), ("10**b", 2e4, 1e4), ("b**0.5", -1, 2)]
)
def test_an_expression_with_no_value_rejects_only_that_point(expr, bad, at_four, derived_at):
    target = line_target(c={"expr": expr})
    with pytest.raises(ArithmeticError, match=r"c = .* has no value"):
        target.log_density([0, bad])
    assert derived_at(target, 0, 4) == {"c": at_four}


def test_a_start_on_a_bound_moves_inside():
    target = line_target(
        lambda p, x, y: y / p["b"] - p["a"],
        a={"value": 5, "max": 5},
        b={"value": 0, "min": 0, "max": 10},
    )
    assert target.start.points[0] == pytest.approx([4.995, 0.01])


def test_a_models_fit_carries_over(derived_at):
    x = np.linspace(-3, 3, 30)
    y = np.exp(-(x**2)) + np.random.default_rng(1).normal(0, 0.05, 30)
    model = lmfit.models.GaussianModel()
    fit = model.fit(y, model.guess(y, x=x), x=x, weights=np.full(30, 20.0))
    target = core.from_lmfit(fit.userfcn, fit.params, fit.userargs, fit.userkws)
    best = target.start.points[0]
    assert target.log_density(best) == pytest.approx(-fit.chisqr / 2)
    assert derived_at(target, *best) == {key: fit.params[key].value for key in ("fwhm", "height")}
    with pytest.raises(core.InputError, match=r"not a GaussianModel.*fit\.userfcn"):
        core.from_lmfit(model, fit.params)


def test_a_models_nan_rejects_the_point():
    model = lmfit.Model(lambda x, a: x * np.sqrt(a))
    fit = model.fit(Y, x=X, a=1.0)
    target = core.from_lmfit(fit.userfcn, fit.params, fit.userargs, fit.userkws)
    with np.errstate(invalid="ignore"):
        assert np.isnan(target.log_density([-1]))


def test_dropping_residuals_is_not_a_better_fit():
    target = line_target(lambda p, x, y: line(p, x, y)[: 12 if p["a"] < 1 else 3])
    with pytest.raises(ArithmeticError, match="3 residuals here, and 12"):
        target.log_density([2, 0])


def test_the_callers_parameters_are_neither_changed_nor_followed():
    params = lmfit.create_params(a=0.5, b={"value": 2, "vary": False}, c={"expr": "a * b"})
    target = core.from_lmfit(line, params, (X, Y), weighted=False)
    before = target.log_density([3, 0])
    assert params.valuesdict() == {"a": 0.5, "b": 2, "c": 1}
    params["b"].value = 7
    assert target.log_density([3, 0]) == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"residual": lambda p, x, y: np.sum(line(p, x, y) ** 2)}, "array of residuals"),
        ({"residual": lambda p, x, y: np.where(x == 4, np.nan, y)}, "1 of 12 .* index 11"),
        ({"residual": lambda p, x, y: np.ma.masked_where(x == 0, y)}, "masked .* index 0"),
        ({"a": {"min": -np.inf}}, "a varies but has the value -inf"),
        ({"a": {"value": 1, "vary": False}, "b": {"expr": "a"}}, "nothing to sample"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(core.InputError, match=message):
        line_target(**changes)


def test_circular_expressions_are_named():
    params = lmfit.create_params(a=1, b=2, c=3)
    params["a"].expr, params["b"].expr = "b", "a"
    with pytest.raises(core.InputError, match=r"expressions of [ab], [ab] are circular"):
        core.from_lmfit(line, params, (X, Y))
