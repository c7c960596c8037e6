"""A small model, and what it means for two runs to be the same."""

import dataclasses
import time

import numpy as np
import pytest

import core

every_method = pytest.mark.parametrize("method", core.METHODS)
# For what holds only where each step is a call of the density.
every_exact_method = pytest.mark.parametrize("method", core.EXACT_METHODS)


def banana(x):
    a, b = x.tolist()
    return -0.5 * a * a - 2 * (b - 1 - 0.3 * a * a) ** 2, {"sum": a + b}


def model(function=banana, **words):
    return core.Target(function, ["a", "b"], bounds={"b": (0, None)}, **words)


def assert_same(one, other):
    for field in ("draws", "log_density", "warmup_draws", "evaluations", "thin", "names"):
        np.testing.assert_array_equal(getattr(one, field), getattr(other, field), err_msg=field)
    for field in ("acceptance_rate", "esjd", "iact"):
        np.testing.assert_array_equal(getattr(one.record, field), getattr(other.record, field))
    np.testing.assert_equal(*(dataclasses.asdict(run.record.history) for run in (one, other)))
    np.testing.assert_equal(one.findings, other.findings)
    assert one.verdict.reasons == other.verdict.reasons


def until(condition):
    """The test's own time limit ends a wait that is in vain."""
    while not condition():
        time.sleep(0.005)
