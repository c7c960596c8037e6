"""Resuming, extending and workers all ask whether the density is the same."""

import importlib
import math
import os
import sys
import time

import numpy as np
import pytest

import core
from tests.jobs.runs import assert_same, every_method

SHORT = {"seed": 1, "draws": 600}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.mcmc"


def assert_refused(path, then, now, method="adaptive", dim=2, **words):
    run = core.sample(then, method, dim=dim, checkpoint=path, **SHORT | words)
    before = path.read_bytes()
    for more in ({}, {"draws": 700}):
        with pytest.raises(core.InputError, match="have changed"):
            core.sample(now, method, dim=dim, checkpoint=path, **SHORT | words | more)
    with pytest.raises(core.InputError, match="have changed"):
        core.load(path, now).runs[run.record.method].extend(draws=10)
    assert path.read_bytes() == before
    assert core.sample(then, method, dim=dim, checkpoint=path, **SHORT | words | {"draws": 700})


def cut(is_inside, outside=-math.inf):
    return lambda x: -0.5 * x @ x if is_inside(x) else outside


@every_method
@pytest.mark.parametrize("high", [0.98, 1.02, math.inf])
def test_a_cut_that_moved(path, method, high):
    assert_refused(path, cut(lambda x: 0 < x[0] < 1), cut(lambda x: 0 < x[0] < high), method)


@pytest.mark.parametrize(
    ("then", "now", "dim"),
    [
        (cut(lambda x: True), cut(lambda x: x[1] > -2.5), 2),
        (cut(lambda x: x[7] < 2), cut(lambda x: x[7] < 2.2), 12),
        (cut(lambda x: x[7] < 2), cut(lambda x: x[7] < 1.8), 12),
        (cut(lambda x: x[0] < x[1]), cut(lambda x: x[0] < x[1] + 0.2), 3),
        (cut(lambda x: x[0] < x[1]), cut(lambda x: x[0] < x[1] - 0.2), 3),
        (cut(lambda x: x @ x > 0.5), cut(lambda x: x @ x > 0.3), 2),
        (cut(lambda x: x[0] < 1, -1e30), cut(lambda x: x[0] < 1.1, -1e30), 2),
        (cut(lambda x: x[0] < 1, math.nan), cut(lambda x: x[0] < 1.1, math.nan), 2),
    ],
)
def test_cuts_of_other_kinds(path, then, now, dim):
    assert_refused(path, then, now, "auto", dim)


def test_a_guard_where_there_is_no_mass_changes_nothing(path):
    core.sample(cut(lambda x: True), dim=2, checkpoint=path, **SHORT)
    guarded = cut(lambda x: x @ x < 100)
    assert core.sample(guarded, dim=2, checkpoint=path, seed=1, draws=700).draws.shape[1] == 700


@pytest.mark.parametrize("offset", [0, -1e12])
def test_edited_data_under_any_offset(path, offset):
    def centred(centre):
        return lambda x: offset - 0.5 * np.sum((x - centre) ** 2)

    assert_refused(path, centred(0), centred(0.05))


@pytest.mark.parametrize("kind", [float, np.float32])
def test_another_machines_rounding_is_no_change(path, kind):
    def rounded(ulps):
        def log_density(x):
            value = kind(-3e4 - 0.5 * x @ x)
            return value + ulps * np.spacing(value)

        return log_density

    core.sample(rounded(0), dim=2, checkpoint=path, **SHORT)
    assert core.sample(rounded(3), dim=2, checkpoint=path, seed=1, draws=700).draws.shape[1] == 700


def noisy(centre, sd, seed, failures=0.0):
    rng = np.random.default_rng(seed)

    def log_density(x):
        if rng.random() < failures:
            return math.nan
        return -0.5 * np.sum((x - centre) ** 2) + sd * rng.normal()

    return log_density


@pytest.mark.parametrize(("sd", "centre"), [(1e-5, 0.01), (0.1, 0.2), (1, 2)])
def test_edited_data_under_noise(path, sd, centre):
    assert_refused(path, noisy(0, sd, 1), noisy(centre, sd, 2))


def test_a_cut_that_moved_under_noise(path):
    def below(high, inner):
        return lambda x: inner(x) if x[0] < high else -math.inf

    assert_refused(path, below(1, noisy(0, 0.5, 1)), below(1.2, noisy(0, 0.5, 2)))


def simulated(seed):
    """The share of 20 simulations that match, which is often none."""
    rng = np.random.default_rng(seed)
    return lambda x: np.log(rng.binomial(20, math.exp(-1 - 0.5 * x @ x)) / 20)


def with_random_derived(seed):
    rng = np.random.default_rng(seed)
    return lambda x: (-0.5 * x @ x, {"y_rep": x[0] + rng.normal()})


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: noisy(0, 1e-9, seed),
        lambda seed: noisy(0, 1.5, seed),
        lambda seed: noisy(0, 0, seed, failures=0.005),
        lambda seed: noisy(0, 0, seed, failures=0.1),
        simulated,
        with_random_derived,
    ],
)
def test_chance_alone_is_no_change(make):
    for seed in range(15):
        run = core.sample(make(seed), "fixed", dim=2, seed=seed, draws=200)
        assert run.extend(draws=1).draws.shape[1] == 201


@pytest.mark.parametrize("sd", [0, 1])
@pytest.mark.parametrize(("seconds", "fewest", "most"), [(0, 100, 200), (60, 6, 8)])
def test_how_many_calls_it_takes(path, monkeypatch, sd, seconds, fewest, most):
    calls, inner, clock = [], noisy(0, sd, 1), time.perf_counter
    target = core.Target(lambda x: calls.append(x) or inner(x), dim=30)
    core.sample(target, "fixed", checkpoint=path, **SHORT)
    calls.clear()
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + seconds * len(calls))
    core.sample(target, "fixed", checkpoint=path, **SHORT)
    assert fewest <= len(calls) <= most


HELPER = """
import os, time
MU, HIGH = {}, 100
def like(x):
    time.sleep(0.001)
    mean = MU + float(os.environ.get("SHIFT", 0))
    return -0.5 * (x[0] - mean) ** 2 if x[0] < HIGH else -float("inf")
"""
ON_WORKERS = {"dim": 1, "seed": 1, "draws": 150, "warmup": 50, "workers": 2}


@pytest.fixture
def helper(tmp_path, monkeypatch):
    name = f"helper_{os.urandom(4).hex()}"
    (tmp_path / f"{name}.py").write_text(HELPER.format(0))
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module(name)
    del sys.modules[name]


@pytest.mark.parametrize(("name", "value"), [("MU", 3), ("HIGH", 2.5)])
def test_workers_that_miss_what_the_script_set_are_refused(helper, name, value):
    setattr(helper, name, value)
    with pytest.raises(core.DensityError, match="worker does not compute the same density"):
        core.sample(lambda x: helper.like(x), "fixed", start=[0], **ON_WORKERS)


def test_workers_with_an_older_module_are_refused_once(helper, path):
    def sample(**words):
        return core.sample(lambda x: helper.like(x), "fixed", **ON_WORKERS | words)

    sample(draws=10)
    with open(helper.__file__, "w") as file:  # noqa: PTH123
        file.write(HELPER.format("3.0"))
    importlib.reload(helper)
    with pytest.raises(core.DensityError, match="run again"):
        sample(checkpoint=path)
    assert_same(sample(checkpoint=path), sample(workers=1))


def test_workers_are_checked_on_resuming_too(helper, path):
    helper.MU = 3
    words = ON_WORKERS | {"checkpoint": path}
    short = core.sample(lambda x: helper.like(x), "fixed", **words | {"workers": 1, "draws": 20})
    with pytest.raises(core.DensityError, match="worker does not") as caught:
        core.sample(lambda x: helper.like(x), "fixed", **words)
    np.testing.assert_array_equal(caught.value.run.draws, short.draws)


def test_workers_follow_the_environment(helper, monkeypatch):
    for shift in (0, 3):
        monkeypatch.setenv("SHIFT", str(shift))
        run = core.sample(lambda x: helper.like(x), "fixed", **ON_WORKERS)
        assert run["x1"].mean() == pytest.approx(shift, abs=0.4)


def test_the_check_of_workers_is_cheap_and_not_counted(tmp_path):
    def logged(x):
        with (tmp_path / "calls").open("a") as file:
            file.write("x")
        time.sleep(0.0005)
        return -x @ x

    run = core.sample(logged, "fixed", **ON_WORKERS | {"draws": 2000})
    assert 3 <= (tmp_path / "calls").stat().st_size - run.evaluations <= 200
