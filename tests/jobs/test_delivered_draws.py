"""Draws that were delivered after warm-up are the user's."""

import numpy as np
import pytest

import core
from core.cli import main
from tests.jobs.runs import assert_same, model

EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def schools(x):
    """Rubin's (1981) eight schools, centred: a funnel, on which `auto` often tunes again."""
    mu, tau, theta = x[0], x[1], x[2:]
    prior = -0.5 * (mu / 5) ** 2 - np.log1p((tau / 5) ** 2) - 8 * np.log(tau)
    return prior - 0.5 * np.sum(((theta - mu) / tau) ** 2 + ((EFFECTS - theta) / ERRORS) ** 2)


SCHOOLS = core.Target(schools, dim=10, bounds={"x2": (0, None)})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.mcmc"


def assert_keeps(longer, shorter):
    np.testing.assert_array_equal(longer.draws[:, : shorter.draws.shape[1]], shorter.draws)


def test_a_finished_command_is_only_printed_again(path, capfd):
    line = ["run", "normal", "-m", "adaptive", "--seed", "1", "-o", str(path)]
    main([*line, "--draws", "100000"])
    before, first = path.read_bytes(), capfd.readouterr().out
    for options in ([], ["--draws", "100000"], ["--draws", "10"], ["--ess", "200"]):
        assert main(line + options) == 0
        assert capfd.readouterr().out == first
        assert path.read_bytes() == before


@pytest.mark.parametrize("words", [{"ess": 25_000}, {"max_evaluations": 50_000}])
def test_a_new_goal_thins_no_draws_that_were_asked_for(words):
    run = core.sample("normal", "adaptive", seed=1, draws=40_000)
    longer = run.extend(**words)
    assert longer.draws.shape[1] > 40_000
    assert_keeps(longer, run)


@pytest.fixture(scope="module")
def before_a_restart():
    """The seed and the length of a run that is sampling, and that left alone would tune again."""
    for seed in range(200):  # about one in fifteen does
        warmup = core.sample(SCHOOLS, seed=seed, draws=1).record.warmup_steps
        whole = core.sample(SCHOOLS, seed=seed)
        if whole.record.warmup_steps > warmup:
            return whole, warmup + 90
    raise AssertionError("no run went back to warm-up, so these tests need a harder target")


def stopped(whole, steps, **words):
    job = core.start(SCHOOLS, seed=whole.seed, paused=True, **words)
    job.step(steps)
    job.stop()
    return job.wait()


def test_no_extension_turns_draws_into_warm_up(before_a_restart, path):
    whole, steps = before_a_restart
    for run in (core.sample(SCHOOLS, seed=whole.seed, draws=90), stopped(whole, steps)):
        run.save(path, overwrite=True)
        words = {"ess": 2500, "max_evaluations": 40_000}
        for longer in (run.extend(**words), core.sample(SCHOOLS, checkpoint=path, **words)):
            assert longer.record.warmup_steps == run.record.warmup_steps
            assert_keeps(longer, run)


def test_an_interrupted_run_does_as_an_unbroken_one_and_says_so(before_a_restart, path):
    whole, steps = before_a_restart
    stopped(whole, steps, checkpoint=path)
    run = core.sample(SCHOOLS, checkpoint=path)
    assert_same(run, whole)
    assert "count as warm-up" in str(run.summary().notes)


def test_an_extension_goes_on_writing_the_checkpoint(path):
    run = core.sample(model(), "fixed", seed=1, draws=50, checkpoint=path)
    longer = run.extend(draws=50).start_extension(draws=50).wait()
    assert longer.draws.shape[1] == 150
    assert_same(core.load(path).runs["fixed"], longer)

    before = path.read_bytes()
    with pytest.warns(UserWarning, match="not checkpointed.*later part"):
        assert run.extend(draws=10).draws.shape[1] == 60
    with pytest.raises(core.FileError, match="later part"):
        run.extend(draws=10, checkpoint=path)
    longer.extend(draws=10, checkpoint=None)
    core.load(path, model()).runs["fixed"].extend(draws=10)
    assert path.read_bytes() == before

    other = longer.extend(draws=10, checkpoint=path.with_name("other.mcmc"))
    assert_same(core.load(path.with_name("other.mcmc")).runs["fixed"], other)
