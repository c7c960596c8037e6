"""Which densities may be called from several threads at once."""

import cmath
import ctypes
import math
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.extending import get_cython_function_address
from scipy import stats

import core
from core.kernels.native import give_up_on, is_thread_safe, native_function

c_function = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(
    get_cython_function_address("scipy.special.cython_special", "cosm1")
)
c_random = numba.types.ExternalFunction("rand", numba.int32())


@numba.njit
def square(x):
    return -x[0] * x[0]


@numba.njit
def mathematics(x):
    a, b = x[0], x[1]
    if a > 1e9:
        print("far out:", a)
        raise ValueError("far out", a)
    total = math.lgamma(a) + math.gamma(a) + math.erfc(a) + math.atan2(a, b) + math.hypot(a, b)
    total += math.sin(a) * math.cos(a) + math.asinh(a) + math.expm1(a) + np.logaddexp(a, b)
    return total + a**b + a % b + round(a) + np.exp2(a) + abs(cmath.exp(1j * a)) + square(x)


@numba.njit
def linear_algebra(x):
    return -np.dot(x, np.linalg.cholesky(np.eye(2)) @ x) + np.random.normal()  # noqa: NPY002


@numba.njit
def through_ctypes(x):
    return c_function(x[0])


@numba.njit
def through_a_symbol(x):
    return x[0] + c_random()


@numba.njit
def through_python(x):
    with numba.objmode(value="float64"):
        value = float(x[0])
    return -value


@numba.njit(parallel=True)
def with_threads(x):
    total = 0.0
    for i in numba.prange(len(x)):
        total += x[i]
    return total


def nested(function):
    inner = numba.njit(lambda x: function(x) + square(x))
    return numba.njit(lambda x: inner(x) if x[0] > 5 else 0.0)


@pytest.mark.parametrize(
    ("function", "is_safe"),
    [
        (mathematics, True),
        (linear_algebra, True),
        (through_ctypes, False),
        (through_a_symbol, False),
        (through_python, False),
        (with_threads, False),
    ],
)
def test_compiled_code_is_judged_by_all_that_it_calls(function, is_safe):
    target = core.Target(nested(function), dim=2)
    assert native_function(target) is not None
    assert is_thread_safe(target) == is_safe


def test_builtins_are_safe_and_calls_through_python_are_not():
    assert is_thread_safe(core.target("banana"))
    assert not is_thread_safe(core.Target(square.py_func, dim=1))
    assert not is_thread_safe(core.Target(square, priors={"a": stats.norm()}))
    target = core.Target(square, dim=1)
    assert is_thread_safe(target)
    give_up_on(target)
    assert not is_thread_safe(target)


def test_an_argument_that_serves_as_work_space_is_not_safe():
    @numba.njit(nogil=True)
    def log_density(x, scratch):
        scratch[0] = x[0]
        return scratch[0]

    assert not is_thread_safe(core.Target(log_density, dim=1, args=(np.zeros(1),)))


CACHED = """
import numba, core
from core.kernels.native import is_thread_safe

c_random = numba.types.ExternalFunction("rand", numba.int32())

@numba.njit(cache=True)
def plain(x):
    return -x[0] ** 2

@numba.njit(cache=True)
def calling_c(x):
    return x[0] + c_random()

@numba.njit(cache=True)
def outer(x):
    return calling_c(x)

for function in plain, outer:
    print(is_thread_safe(core.Target(function, dim=1)), len(function.stats.cache_hits))
"""


def test_code_from_numbas_cache_is_judged_alike(tmp_path):
    (tmp_path / "model.py").write_text(CACHED)
    for hits in "01":
        printed = subprocess.check_output([sys.executable, tmp_path / "model.py"], text=True)
        assert printed.split() == ["True", hits, "False", hits]
