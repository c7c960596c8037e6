"""Densities that are compiled with numba."""

import math
import sys
import threading

import numba
import numpy as np
import pytest
import scipy.stats

import core
from tests.jobs.runs import assert_same, every_method

SHORT = {"seed": 1, "draws": 2000, "warmup": 500}
DATA = np.array([1.0, 2.0, 4.0])


@numba.njit
def shifted(x, data, width):
    total = 0.0
    for i in range(len(x)):
        total -= (x[i] - data[i]) * (x[i] - data[i]) / width
    return total


@numba.njit
def dividing(x):
    return -x[0] * x[0] / (1.0 if x[0] < 1.5 else 0.0)


@numba.njit
def raising(x):
    if x[0] > 1.5:
        raise IndexError("too far")
    return -x[0] * x[0]


WORDS = {"dim": 3, "args": (DATA, 2.0), "fixed": {"x2": 0.5}, "bounds": {"x3": (3, None)}}
SHIFTED = core.Target(shifted, **WORDS)


@every_method
def test_args_and_fixed_give_the_draws_of_the_python_function(method):
    plain = core.sample(shifted.py_func, method, **WORDS, **SHORT)
    assert_same(core.sample(SHIFTED, method, **SHORT), plain)


def test_no_python_runs_between_the_calls():
    core.sample(SHIFTED, "fixed", **SHORT)
    calls = []
    threading.setprofile(lambda *_: calls.append(1))
    try:
        run = core.sample(SHIFTED, "fixed", seed=1, draws=100, thin=3000, workers=1)
    finally:
        threading.setprofile(sys.getprofile())
    assert 0 < len(calls) < run.evaluations / 10


def test_args_that_were_changed_between_runs():
    data = np.zeros(1)
    target = core.Target(shifted, dim=1, args=(data, 2.0))
    core.sample(target, "fixed", **SHORT)
    data[0] = 5
    assert core.sample(target, "fixed", **SHORT)["x1"].mean() == pytest.approx(5, abs=0.2)


def test_an_arithmetic_error_is_as_nan():
    run = core.sample(dividing, "adaptive", dim=1, **SHORT)
    twin = core.sample(
        lambda x: dividing(x) if x[0] < 1.5 else math.nan, "adaptive", dim=1, **SHORT
    )
    assert_same(run, twin)
    assert "ZeroDivisionError" in str(run.summary().notes)


def test_another_error_names_the_point():
    with pytest.raises(core.DensityError, match=r"(?s)at x1 = .*IndexError: too far"):
        core.sample(raising, "fixed", dim=1, **SHORT)


def test_a_function_that_numba_cannot_compile():
    with pytest.raises(core.DensityError, match="TypingError"):
        core.sample(numba.njit(lambda x: x.typo), dim=1)


@pytest.mark.parametrize(
    "words",
    [
        {"args": (DATA,), "kwargs": {"width": 2.0}},
        {"args": (DATA, 2.0), "priors": {"x1": scipy.stats.norm()}},
    ],
)
def test_keywords_that_need_python(words):
    runs = (core.sample(f, "fixed", dim=1, **words, **SHORT) for f in (shifted, shifted.py_func))
    assert_same(*runs)
