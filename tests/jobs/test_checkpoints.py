"""Runs that write a file as they go."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import core
from tests.jobs.runs import assert_same, banana, every_method, model, until

# The full trial is KILLS=25.
KILLS = int(os.environ.get("KILLS", "1"))
LIFE_SECONDS = 0.8
SHORT = {"seed": 1, "draws": 100}

# Writes after every chunk, so that most kills land in a write.
VICTIM = """
import sys, time, core, core.jobs.launch
from tests.jobs.runs import banana, model
core.jobs.launch.SHORTEST_GAP = core.jobs.launch.LONGEST_GAP = 0
method, path, seed, pace = sys.argv[1:]
core.sample("normal", method, draws=1, warmup=0)
job = core.start(model(), method, seed=int(seed), checkpoint=path, pace=float(pace))
print(flush=True)
job.wait()
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.mcmc"


@pytest.mark.timeout(60 * KILLS + 60)
@every_method
def test_killed_at_a_random_moment(method, tmp_path):
    for seed in range(KILLS):
        path = tmp_path / f"{seed}.mcmc"
        whole = core.sample(model(), method, seed=seed)
        pace = whole.snapshot().status.steps / LIFE_SECONDS
        line = [sys.executable, "-c", VICTIM, method, path, str(seed), str(pace)]
        with subprocess.Popen(line, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as run:
            try:
                assert run.stdout.readline()
                until(path.exists)
                time.sleep(np.random.default_rng(seed).uniform(0, LIFE_SECONDS))
            finally:
                run.kill()
        left = core.load(path).runs[method].record
        print(f"{left.ending} after {left.warmup_steps} + {left.steps} steps")
        assert_same(core.sample(model(), method, checkpoint=path), whole)


@pytest.mark.parametrize(
    ("target", "method", "words", "message"),
    [
        (model(lambda x: (banana(x)[0] + 1e-6, banana(x)[1])), "fixed", {}, "data have changed"),
        (model(lambda x: (banana(x)[0], {"sum": 0})), "fixed", {}, "data have changed"),
        (model(lambda x: banana(x)[0]), "fixed", {}, "data have changed"),
        (core.Target(banana, ["a", "b"]), "fixed", {}, "lower bounds"),
        (core.Target(banana, ["a", "c"]), "fixed", {}, "names"),
        (model(), "adaptive", {}, "method"),
        (model(), core.Fixed(0.3), {}, "scale"),
        (model(), "fixed", {"seed": 2}, "seed = 1, not 2"),
        (model(), "fixed", {"chains": 2}, "chains"),
        (model(), "fixed", {"thin": 2}, "thin"),
        (model(), "fixed", {"start": [0, 1]}, "start"),
    ],
)
def test_a_change_is_refused_and_the_file_untouched(path, target, method, words, message):
    core.sample(model(), "fixed", checkpoint=path, **SHORT)
    before = path.read_bytes()
    with pytest.raises(core.InputError, match=message):
        core.sample(target, method, checkpoint=path, **SHORT | words)
    assert path.read_bytes() == before
    core.sample(model(), "fixed", checkpoint=path, **SHORT)


def test_a_change_during_the_search_is_refused(path):
    core.sample(model(), checkpoint=path, max_evaluations=20, **SHORT)
    with pytest.raises(core.InputError, match="have changed"):
        core.sample(model(lambda x: banana(x)[0] - 1), checkpoint=path, **SHORT)


def test_a_noisy_density_can_go_on(path):
    rng = np.random.default_rng(0)
    target = core.Target(lambda x: -x @ x + rng.normal(0, 0.1), dim=1)
    run = core.sample(target, "fixed", checkpoint=path, **SHORT)
    assert "two values at one point" in str(run.summary().notes)
    assert core.sample(target, "fixed", checkpoint=path, draws=200).draws.shape[1] == 200


def test_a_mended_model_goes_on_from_where_it_failed(path):
    with pytest.raises(core.DensityError):
        core.sample(model(lambda x: x.typo), "fixed", checkpoint=path, seed=1)
    assert not path.exists()
    calls = iter(range(3000))
    with pytest.raises(core.DensityError):
        core.sample(model(lambda x: [next(calls), banana(x)][1]), "fixed", checkpoint=path, seed=1)
    assert not core.load(path).runs["fixed"].verdict.ok
    assert_same(
        core.sample(model(), "fixed", checkpoint=path), core.sample(model(), "fixed", seed=1)
    )


def test_a_reader_works_and_a_second_writer_is_refused(path):
    job = core.start(model(), "fixed", checkpoint=path, paused=True, **SHORT)
    job.step(5)
    assert core.load(path).runs["fixed"].record.ending == "running"
    with pytest.raises(core.FileError, match=path.name):
        core.sample(model(), "fixed", checkpoint=path, **SHORT)
    job.resume()
    assert_same(job.wait(), core.load(path).runs["fixed"])


def test_a_paused_run_is_on_disk(path):
    job = core.start(model(), "fixed", checkpoint=path, paused=True, warmup=0, **SHORT)
    job.step(5)
    until(lambda: core.load(path).runs["fixed"].record.steps == 5)
    job.stop()
    job.wait()


def test_a_file_that_holds_something_else_is_left_alone(path):
    path.write_text("my thesis")
    with pytest.raises(core.FileError, match="not a"):
        core.sample(model(), checkpoint=path)
    assert path.read_text() == "my thesis"
    with pytest.raises(core.FileError):
        core.sample(model(), checkpoint=path.parent / "missing" / "run.mcmc")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file sizes")
def test_a_full_disk_keeps_the_last_checkpoint_and_the_draws(path):
    import resource

    short = core.sample(model(), "fixed", checkpoint=path, **SHORT)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + 200_000, limits[1]))
    try:
        with pytest.raises(core.FileError, match="cannot write") as caught:
            core.sample(model(), "fixed", checkpoint=path, draws=20_000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    saved = core.load(path).runs["fixed"]
    assert caught.value.run.draws.shape[1] > saved.draws.shape[1] >= 100
    np.testing.assert_array_equal(saved.draws[:, :100], short.draws)
