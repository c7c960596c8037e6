"""Whatever a user's density does, short of being hard to sample."""

import itertools
import math
import warnings

import numpy as np
import pytest

import core
from tests.jobs.runs import assert_same, every_exact_method, every_method

SHORT = {"dim": 1, "seed": 1, "draws": 300, "warmup": 300}


def normal_until(edge, beyond):
    return lambda x: -0.5 * x[0] ** 2 if x[0] < edge else beyond()


@every_exact_method
def test_nan_that_crowds_the_draws(method):
    met = []
    run = core.sample(normal_until(0.5, lambda: met.append(1) or math.nan), method, **SHORT)
    assert run.draws.max() < 0.5
    [note] = [note for note in run.summary().notes if "NaN" in note]
    assert f"at {len(met):,} points" in note
    assert float(note.split("x1 = ")[1].split(". ")[0]) >= 0.5
    assert any("Return -inf" in reason for reason in run.verdict.reasons)


def test_nan_far_out_is_only_noted():
    # Steps of σ = 3 pass 9 about once in 500.
    run = core.sample(normal_until(9, lambda: math.nan), core.Fixed(3), dim=1, seed=1)
    assert run.verdict.ok
    assert "NaN" in str(run.summary().notes)


@pytest.mark.parametrize(
    "beyond",
    [
        lambda: math.exp(1000),
        lambda: math.log(-1),
        lambda: math.sqrt(-1),
        lambda: 1 / 0,
        lambda: np.linalg.cholesky(-np.eye(2)),
        lambda: (-1.0) ** 0.5,
    ],
)
def test_arithmetic_errors_are_as_nan(beyond):
    run = core.sample(normal_until(1, beyond), "adaptive", **SHORT)
    like_nan = core.sample(normal_until(1, lambda: math.nan), "adaptive", **SHORT)
    assert_same(run, like_nan)


@every_exact_method
def test_any_other_error_stops_the_run_and_keeps_the_draws(method):
    calls = itertools.count()

    def log_density(x):
        return -x @ x if next(calls) < 20_000 else misspelt  # noqa: F821

    with pytest.raises(core.DensityError, match=r"(?s)at x1 = .*in log_density.*misspelt") as error:
        core.sample(log_density, method, **SHORT | {"draws": 10**6})
    assert "guard.py" not in str(error.value)
    assert isinstance(error.value.__cause__, NameError)
    assert error.value.run.draws.size
    assert not error.value.run.verdict.ok


@every_method
@pytest.mark.parametrize(
    ("log_density", "message"),
    [
        (lambda x: 1 / 0, r"(?s)x1 = .*1 / 0.*ZeroDivisionError"),
        (lambda x: -math.inf, "give a start"),
        (normal_until(1, lambda: math.inf), r"\+inf at x1 = "),
        (lambda x: None, "gave None"),
        (lambda x: np.zeros(3), r"shape \(3,\)"),
        (lambda x: "1.0", "gave '1.0'"),
        (lambda x: (0.0, "text"), "derived value 'blob1'"),
        (lambda x: (0.0, {"v": [1, "two"]}), "derived value 'v'"),
        (lambda x: (-x @ x, {"a": 1} if x[0] < 1 else {"b": 1}), "same derived names"),
        (lambda x: int("a"), "ValueError"),
        (lambda x: exit(3), "SystemExit"),
        (lambda: 0, "TypeError"),
    ],
)
def test_failures_say_what_happened(method, log_density, message):
    with pytest.raises(core.DensityError, match=message):
        core.sample(log_density, method, **SHORT)


def test_each_kind_of_warning_is_told_once(recwarn):
    def log_density(x):
        warnings.warn(f"the solver struggled at {x}", stacklevel=1)
        return -x @ x + 0 * np.isinf(np.exp(1000 * x[0]))

    warnings.simplefilter("always")
    notes = core.sample(log_density, **SHORT).summary().notes
    assert not recwarn.list
    assert sum("the solver struggled" in note for note in notes) == 1


@every_method
@pytest.mark.parametrize("zero", [0, np.array(0.0), np.zeros(1), np.float32(0), np.int64(0)])
def test_kinds_of_number(method, zero):
    words = {"bounds": {"x1": (0, 1)}, **SHORT}
    assert_same(*(core.sample(f, method, **words) for f in (lambda x: zero, lambda x: 0.0)))


@every_method
def test_a_density_that_changes_or_keeps_its_argument(method):
    kept = []

    def log_density(x):
        kept.append((x, -x @ x))
        x *= 2
        return kept[-1][1]

    start = np.array([0.5])
    run = core.sample(log_density, method, start=start, **SHORT)
    assert_same(run, core.sample(lambda x: -x @ x, method, start=[0.5], **SHORT))
    assert start[0] == 0.5
    assert all(-x @ x / 4 == value for x, value in kept)


@pytest.mark.parametrize("masked", [np.ma.masked, np.ma.masked_invalid([np.nan])])
def test_a_masked_value_is_not_a_number(masked):
    target = core.Target(lambda x: -0.5 * x[0] ** 2 - 3 if x[0] < 1 else masked, dim=1)
    run = core.sample(target, "adaptive", seed=1, draws=500)
    assert run.flat.max() < 1
    assert "was NaN" in str(run.summary().notes)
    assert np.isnan(target.log_density([2]))
