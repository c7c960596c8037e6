import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import core
from core.formula.expression import FUNCTIONS, differentiate, evaluate
from core.formula.parser import parse_formula

X = np.linspace(0.5, 2, 8)
DATA = {"x": X, "y": X + np.sin(9 * X) / 5, "time (s)": X**2, "exp": 1 / X, "Temp": X + 1}


@pytest.mark.parametrize(
    ("formula", "curve"),
    [
        ("y = a − x² × 2", 1 - 2 * X**2),
        ("y ~ a * -x^2 + 2^-x", -(X**2) + 2**-X),
        ("y ~ a + x ** 2 ^ 0.5 / 2 / 4", 1 + X ** (2**0.5) / 8),
        ("y ~ a - x - 1e−1 * π", 1 - X - 0.1 * np.pi),
        ("y ~ a * `time (s)` + LN(x)", X**2 + np.log(X)),
        ("y ~ a * exp(exp) + max(x, 1)", np.exp(1 / X) + np.maximum(X, 1)),
    ],
)
def test_a_formula_means_what_people_mean(formula, curve):
    target = core.from_formula(formula, DATA, error=0.5)
    assert target.function(np.ones(1)) == pytest.approx(
        stats.norm(curve, 0.5).logpdf(DATA["y"]).sum()
    )


@pytest.mark.parametrize(
    ("formula", "place", "cause"),
    [
        ("y ~ a + 2x", "x", "write 2 \\* x"),
        ("y ~ a * (x + 1", "(", "never closed"),
        ("y ~ a * temp + x", "temp", "but Temp is"),
        ("y ~ a * time + x", "time", "`time \\(s\\)`"),
        ("y ~ a * time (s)", "time", "`time \\(s\\)`"),
        ("Y ~ a * x", "Y", "did you mean y"),
        ("y ~ a * np.exp(x)", "np", "did you mean exp"),
        ("y ~ a * e^(k * x)", "e^", "write exp"),
        ("y ~ a * x + noise", "noise", "added for you"),
        ("y ~ a * x + 0,5", ",", "decimals with a point"),
        ("y ~ a * exp(-u / b)", "a", "names no column"),
        ("a * x", "a", "measured column"),
        ("y ~ a * x; print(1)", ";", "found ;"),
        ("y ~ a * sin(x, 1)", "sin", "one argument"),
    ],
)
def test_an_error_points_at_its_place(formula, place, cause):
    with pytest.raises(core.FormulaError, match=cause) as caught:
        core.formula_names(formula, DATA)
    assert caught.value.position == formula.index(place)
    assert str(caught.value).splitlines()[-1] == " " * (2 + formula.index(place)) + "^"


@pytest.mark.parametrize(
    ("right", "cause"),
    [
        ("x+" * 5000 + "a", "2,000 characters"),
        ("(" * 900 + "a*x" + ")" * 900, "40 deep"),
        ("-" * 900 + "a*x", "40 deep"),
        ("+".join(f"a{i}*x^{i}" for i in range(60)), "50 parameters"),
    ],
    ids=["length", "brackets", "signs", "parameters"],
)
def test_limits(right, cause):
    with pytest.raises(core.FormulaError, match=cause):
        core.formula_names(f"y ~ {right}", DATA)


def test_a_name_with_bounds_is_a_parameter_though_a_column_is_like_it():
    names = core.formula_names("y ~ temp * x", DATA, bounds={"temp": (0, 2)})
    assert names == ["temp", "noise"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*"xab()+-*/^,`~ .2²", "sin(", "max(", "1e9"]), max_size=12))
def test_any_text_is_parsed_or_refused(pieces):
    try:
        names = core.formula_names("y ~ " + "".join(pieces), DATA)
    except core.InputError:
        return
    assert names[-1] == "noise"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_derivatives_match_finite_differences(name):
    second = ", b / a - x" if len(FUNCTIONS[name].slopes) == 2 else ""
    node = parse_formula(f"y ~ a / b * {name}(a * x / b{second}) - b", DATA)[1]
    values = {"x": X, "a": np.float64(0.7), "b": np.float64(1.9)}
    for parameter, slope in differentiate(node, values, "ab")[1].items():
        up, down = (
            evaluate(node, values | {parameter: values[parameter] + h}) for h in (1e-6, -1e-6)
        )
        np.testing.assert_allclose(slope, (up - down) / 2e-6, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("common", core.COMMON_FORMULAS, ids=lambda each: each.title)
def test_common_formulas_avoid_the_names_of_columns(common):
    data = {"A": X, "time (s)": X, "c": X}
    names = core.formula_names(common.written("A", "time (s)", [*data]), data)
    assert len(names) == len({*core.formula_names(common.written("y", "x"), {"x": X, "y": X})})
