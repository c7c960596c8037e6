"""The three forms of `gradient`, and the refusal of a wrong one."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import core
from tests.gradients.test_chain_rule import assert_gradient_is_right

SHORT = {"seed": 1, "draws": 20, "warmup": 50}


def value(x, shift=0.0):
    return -0.5 * ((x - shift) ** 2).sum(axis=-1) - 0.1 * x[..., 0] ** 4


def slope(x, shift=0.0):
    return shift - x - 0.4 * x**3 * (np.arange(x.shape[-1]) == 0)


FORMS = {
    "function": (value, slope),
    "together": (lambda x, *args: (value(x, *args), slope(x, *args)), True),
    "jax": (value, "jax"),
}


@pytest.mark.parametrize("words", [{}, {"fixed": {"b": 2}}, {"vectorize": True}, {"args": (1.0,)}])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_with_other_words(form, words):
    target = core.Target(FORMS[form][0], list("abc"), gradient=FORMS[form][1], **words)
    assert_gradient_is_right(target, np.linspace(0.3, 1, target.dim))


@pytest.mark.parametrize(
    "gradient", ["jax", lambda p: {"z": -2 * p["z"] * p["s"], "s": -p["z"] @ p["z"]}]
)
def test_by_name(gradient):
    words = {"shapes": {"z": 2}, "named": True, "fixed": {"c": 1}, "gradient": gradient}
    target = core.Target(lambda p: -p["z"] @ p["z"] * p["s"] + p["c"], ["z", "c", "s"], **words)
    assert_gradient_is_right(target, np.array([0.5, -1, 2]))


@pytest.mark.parametrize(
    ("function", "gradient"),
    [
        (lambda x: (value(x), {"twice": 2 * x}), "jax"),
        (lambda x: (value(x), {"twice": 2 * x}), slope),
        (lambda x: (value(x), slope(x), {"twice": 2 * x}), True),
        (lambda x: ((value(x), {"twice": 2 * x}), slope(x)), True),
    ],
)
def test_derived_values_follow_the_draws_of_nuts(function, gradient):
    run = core.sample(function, core.Auto(search=False), dim=32, gradient=gradient, **SHORT)
    assert list(run.findings["moves"]) == ["nuts"]
    np.testing.assert_array_equal(run["twice"], 2 * run.flat[:, :32])


def test_jax_works_in_double_precision_and_leaves_that_setting_alone():
    target = core.Target(lambda x: jnp.sum(x + 1e-12), dim=1, gradient="jax")
    assert target.log_density([1.0]) == 1 + 1e-12
    assert not jax.config.jax_enable_x64


def test_jax_sees_data_that_changed_between_runs():
    centre = np.zeros(2)
    target = core.Target(lambda x: -jnp.sum((x - centre) ** 2), dim=2, gradient="jax")
    core.sample(target, **SHORT)
    centre += 50
    assert core.sample(target, **SHORT).flat.mean() == pytest.approx(50, abs=1)


def test_what_jax_cannot_compile_is_explained():
    with pytest.raises(core.DensityError, match=r"must use jax\.numpy"):
        core.sample(lambda x: -x[0] if x[0] > 0 else x[0], dim=1, gradient="jax")


@pytest.mark.parametrize("dim", [3, 300])
@pytest.mark.parametrize(
    "wrong", [lambda g: -g, lambda g: 0.0, lambda g: 1.1 * g, lambda g: np.nan]
)
def test_a_wrong_gradient_is_refused_by_name(wrong, dim):
    def gradient(x):
        found = slope(x)
        found[1] = wrong(found[1])
        return found

    with pytest.raises(core.DensityError, match=r"gradient is wrong: .* x2 (it|at) "):
        core.sample(value, dim=dim, gradient=gradient, start=np.zeros(dim), seed=1)


def test_an_error_that_shows_only_near_the_mass_is_refused():
    """Far from it, the forgotten prior is a millionth of the gradient."""
    with pytest.raises(core.DensityError, match="along a"):
        core.sample(
            lambda x: -50 * (x[0] - 1e3) ** 2 - 5 * x[0],
            names=["a"],
            gradient=lambda x: -100 * (x - 1e3),
            seed=1,
        )


@pytest.mark.parametrize(
    ("function", "gradient"),
    [
        (lambda x: -np.abs(x).sum(), lambda x: -np.sign(x)),
        (lambda x: 1e12 + value(x), slope),
        (lambda x: float(np.float32(value(x))), lambda x: slope(x).astype(np.float32)),
        (lambda x: value(1e8 * x), lambda x: 1e8 * slope(1e8 * x)),
        (lambda x: value(x / 1e8), lambda x: slope(x / 1e8) / 1e8),
    ],
    ids=["kinks", "offset", "single precision", "narrow", "wide"],
)
@pytest.mark.parametrize("seed", range(3))
def test_a_right_gradient_is_not_refused(function, gradient, seed):
    run = core.sample(function, dim=3, gradient=gradient, **SHORT | {"seed": seed})
    assert run.draws.shape == (4, 20, 3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"gradient": lambda x: x[:1]}, "each of the 2 in x"),
        ({"gradient": lambda x: {"x1": 0}}, "no entry for 'x2'"),
        ({"gradient": True}, r"must return \(value, gradient\)"),
        ({"gradient": lambda x: x.nothing}, "or its gradient failed"),
    ],
)
def test_a_gradient_of_the_wrong_kind(words, message):
    with pytest.raises(core.DensityError, match=message):
        core.sample(value, dim=2, **words)


def test_the_word_and_the_limits():
    with pytest.raises(core.InputError, match='or "jax"'):
        core.Target(value, dim=2, gradient="torch")
    with pytest.raises(core.InputError, match="1,000, or with a gradient 5,000"):
        core.Target(value, dim=1001)
    with pytest.raises(core.InputError, match="5,000"):
        core.Target(value, dim=5001, gradient=slope)
    assert core.Target(value, dim=5000, gradient=slope).dim == 5000


def test_a_prior_on_a_simplex_and_an_integer():
    run = core.sample(
        lambda p: -0.5 * np.sum((p["z"] - p["k"]) ** 2),
        names=["w", "k", "z"],
        shapes={"z": 30},
        priors={"w": stats.dirichlet([2, 3, 5]), "k": stats.binom(3, 0.5)},
        named=True,
        gradient=lambda p: {"w": np.zeros(3), "z": p["k"] - p["z"]},
        seed=1,
    )
    assert run.verdict.ok
    np.testing.assert_allclose(run["w"].mean(axis=0), [0.2, 0.3, 0.5], atol=0.02)
    np.testing.assert_allclose(
        np.bincount(run["k"]) / len(run["k"]), [1 / 8, 3 / 8, 3 / 8, 1 / 8], atol=0.04
    )


MODEL = "dim = 2\ndef log_density(x): return -x @ x\n"


@pytest.mark.parametrize(
    ("line", "has_gradient"),
    [
        ("from numpy import *", False),
        ("from jax.numpy import gradient", False),
        ("gradient = 0.3", False),
        ("gradient = 'steep'", False),
        ("gradient = 'jax'", True),
        ("def gradient(x): return -2 * x", True),
    ],
)
def test_in_a_model_file(tmp_path, line, has_gradient):
    (path := tmp_path / "model.py").write_text(f"{line}\n{MODEL}")
    assert core.sample(path, **SHORT).record.target.has_gradient == has_gradient


@pytest.mark.parametrize(
    "line", ["gradient = True", "def gradient(x): return x", "def gradient(): 0"]
)
def test_a_model_file_that_means_something_else_is_told_to_rename_it(tmp_path, line):
    (path := tmp_path / "model.py").write_text(f"{line}\n{MODEL}")
    with pytest.raises(core.DensityError, match="rename it"):
        core.sample(path, **SHORT)
