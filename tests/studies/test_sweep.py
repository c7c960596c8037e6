import _thread
import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

import core

NORMAL = core.target("normal", 3)


def assert_same(one, other):
    assert_equal(dataclasses.asdict(one), dataclasses.asdict(other))


def test_any_number_of_workers_gives_the_same_sweep():
    target = core.target("normal", 30)
    one, two = (core.sweep(target, 8, steps=100_000, seed=1, workers=n) for n in (1, 2))
    assert_same(one, two)


def test_a_python_density_gives_the_same_sweep_on_processes():
    def cosh(x):
        return -np.cosh(x).sum(), {"sum": x.sum()}

    one, two = (
        core.sweep(cosh, [0.5, 1, 2], steps=8000, starts=[0.0, 0.0], seed=1, workers=n)
        for n in (1, 2)
    )
    assert_same(one, two)


@pytest.mark.parametrize("unit", [1e-8, 1e7])
def test_the_users_target_is_warmed_up_and_bracketed_in_any_units(unit):
    calls = []

    def far_away(x):
        calls.append(x)
        return -0.5 * (x[0] / unit - 50) ** 2

    found = core.sweep(far_away, steps=8000, starts=[[0.0]], seed=1)
    assert found.doubts == []
    assert found.evaluations == len(calls)
    assert abs(found.best.scale / unit - 2.43) < 4 * found.best.scale_error / unit < 1
    assert abs(found.best.esjd / unit**2 - 0.744) < 4 * found.best.esjd_error / unit**2 < 0.1


def test_a_model_file_needs_no_start(tmp_path):
    path = tmp_path / "model.py"
    path.write_text("names = ['a']\ndef log_density(x):\n    return -0.5 * (x[0] - 100) ** 2\n")
    found = core.sweep(path, [2.0], steps=8000, seed=1)
    assert abs(found.acceptance_rates[0] - 0.5) < 4 * found.acceptance_errors[0] < 0.04


def test_each_start_has_its_own_curve():
    def narrow_and_wide(x):
        return -0.5 * x[0] ** 2 if abs(x[0]) < 50 else -0.5 * ((x[0] - 1e9) / 10) ** 2

    found = core.sweep(narrow_and_wide, [2, 20], steps=8000, starts=[[0], [1e9]], seed=1)
    exact = 2 / np.pi * np.arctan(2 * np.array([[1], [10]]) / found.scales)
    np.testing.assert_allclose(found.acceptance_by_start, exact, atol=0.035)
    assert "had not converged" in found.doubts[0]


def test_updates_fill_in_and_false_stops():
    seen = []
    whole = core.sweep(NORMAL, steps=2000, seed=1, on_update=seen.append)
    assert seen[-1] is whole
    assert np.all(np.diff([each.fraction for each in seen]) >= 0)

    part = core.sweep(NORMAL, steps=2000, seed=1, on_update=lambda s: len(s.scales) == 0)
    assert 0 < len(part.scales) < len(whole.scales)
    assert_array_equal(part.esjd, whole.esjd[: len(part.scales)])
    assert "only" in part.doubts[0]


def test_ctrl_c_returns_what_there_is():
    is_armed = []

    def interrupting(x):
        if is_armed and is_armed.pop():
            _thread.interrupt_main()
        return -0.5 * x[0] ** 2

    def arm(found):
        if found.fraction > 0 and not arm.__dict__:
            arm.done = is_armed.append(True)

    found = core.sweep(interrupting, 200, steps=2000, starts=[[0]], seed=1, on_update=arm)
    assert 0 < found.fraction < 1


def test_an_error_in_the_density_reaches_the_caller():
    with pytest.raises(core.DensityError, match="KeyError"):
        core.sweep(lambda x: {}["no"], dim=1)


@pytest.mark.parametrize(
    ("scales", "warning"), [([1e9, 1e10], "No step was accepted"), ([0.01, 0.02, 0.03], "an end")]
)
def test_scales_that_miss_the_peak_say_so(scales, warning):
    [said] = core.sweep(NORMAL, scales, steps=2000, seed=1).doubts
    assert warning in said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"scales": [1, -2]}, "-2"),
        ({"scales": []}, "scales must hold"),
        ({"scales": "wide"}, "'wide'"),
        ({"steps": 0}, "steps must be"),
        ({"proposal": "bactrain"}, "did you mean 'bactrian'"),
        ({"proposal": "log-normal"}, "keep it positive"),
        ({"starts": [[0, 0]]}, "needs 3"),
        ({"seed": -1}, "seed must be"),
        ({"step": 10}, "unknown keyword"),
        ({"on_update": 3}, "on_update must be"),
    ],
)
def test_bad_input_is_named(words, message):
    with pytest.raises(core.InputError, match=message):
        core.sweep(NORMAL, **words)


def test_results_and_experiments_load_neither_numba_nor_matplotlib():
    code = (
        "import sys, core; core.Sweep, core.Replicates, core.EXPERIMENTS, core.limit_curve();"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("experiment", core.EXPERIMENTS.values(), ids=list(core.EXPERIMENTS))
def test_every_experiment_names_real_targets(experiment):
    assert all(core.target(experiment.target, dim).dim == dim for dim in experiment.dims)
    assert experiment.look_for.count(". ") == 1
