"""A real Dask cluster on the loopback interface."""

import json
import logging
import os
import shutil
import socket
import time

import dask
import joblib
import psutil
import pytest
from distributed import Client, LocalCluster

import core
from core.cli import main
from tests.jobs.runs import assert_same, banana, every_method, model, until


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def on_cluster(client):
    client.wait_for_workers(2)
    with client.as_current():
        yield lambda: joblib.parallel_config(backend="dask")


@every_method
def test_equal_draws(on_cluster, method):
    with on_cluster():
        run = core.sample(model(), method, seed=1, draws=5000)
    assert_same(run, core.sample(model(), method, seed=1, draws=5000))


def test_a_compiled_target(on_cluster):
    with on_cluster():
        run = core.sample("normal", "adaptive", seed=1, draws=1000, thin=1000)
    assert_same(run, core.sample("normal", "adaptive", seed=1, draws=1000, thin=1000, workers=1))


def test_a_worker_killed_in_mid_run(client, on_cluster, tmp_path):
    ballast = bytes(1_000_000)

    def slow(x):
        (tmp_path / str(os.getpid())).touch()
        time.sleep(0.001 + ballast[0])
        return banana(x)

    words = {"seed": 1, "warmup": 100, "draws": 600}
    with on_cluster():
        job = core.start(model(slow), "adaptive", **words)
    victim = min(client.run(os.getpid).values())
    until(lambda: job.status().steps > 50 and (tmp_path / str(victim)).exists())
    assert not job.done
    psutil.Process(victim).kill()
    assert_same(job.wait(), core.sample(model(), "adaptive", **words))


def test_every_worker_is_used(client, on_cluster, tmp_path):
    ballast = bytes(20_000_000)

    def noting(x):
        with (tmp_path / str(os.getpid())).open("a") as tally:
            tally.write(".")
        time.sleep(0.001 + ballast[0])
        return banana(x)

    with on_cluster():
        run = core.sample(model(noting), "fixed", seed=1, warmup=0, draws=300)
    for worker in client.run(os.getpid).values():
        assert (tmp_path / str(worker)).stat().st_size > run.evaluations / 5


def test_stop_keeps_the_draws(on_cluster):
    with on_cluster():
        job = core.start(model(), "fixed", seed=1, warmup=0, draws=10**6)
    until(lambda: job.status().steps > 10_000)
    job.stop()
    assert job.wait().draws.shape[1] > 10_000


def test_an_error_has_the_users_traceback(on_cluster):
    with on_cluster(), pytest.raises(core.DensityError, match=r"(?s)failed at x1 = .*typo"):
        core.sample(lambda x: x.typo, dim=1)


def test_a_model_file_that_stands_alone_needs_no_shared_folder(on_cluster, tmp_path):
    (folder := tmp_path / "only-here").mkdir()
    (folder / "model.py").write_text("dim = 1\ndef log_density(x): return -x @ x")
    target = core.load_model(folder / "model.py")
    shutil.rmtree(folder)
    with on_cluster():
        assert core.sample(target, "fixed", seed=1, draws=10).record.ending == "draws"


def test_the_command_line(client, tmp_path, capfd):
    path = tmp_path / "model.py"
    path.write_text(
        "import os, pathlib\ndim = 1\npathlib.Path(f'{os.getpid()}.pid').touch()\n"
        "def log_density(x): return -x @ x"
    )
    results = []
    for more in ([], ["--scheduler", client.scheduler.address]):
        assert main(["run", str(path), "-m", "fixed", "--seed", "1", "--json", *more]) == 0
        results.append(json.loads(capfd.readouterr().out)["parameters"])
    assert results[0] == results[1]
    assert {int(p.stem) for p in tmp_path.glob("*.pid")} & set(client.run(os.getpid).values())


def test_a_scheduler_that_does_not_answer(capfd):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": 0.2}):
        deaf.bind(("127.0.0.1", 0))
        assert main(["run", "normal", "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}"]) == 1
    assert "no Dask scheduler answers" in capfd.readouterr().err


def test_a_scheduler_that_is_no_address(capfd):
    assert main(["run", "normal", "--scheduler", "nonsense://"]) == 2
    assert "not an address" in capfd.readouterr().err


def test_a_worker_that_joins_late_shares_the_batches_of_one_chain(tmp_path):
    def log_density(x):
        (tmp_path / str(os.getpid())).touch()
        time.sleep(0.005)
        return banana(x)

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        job = core.start(model(log_density), seed=1, chains=1, draws=100_000)
        cluster.scale(2)
        client.wait_for_workers(2)
        processes = client.run(os.getpid).values()
        until(lambda: all((tmp_path / str(process)).exists() for process in processes))
        until(lambda: len(client.processing()) == 2 and all(client.processing().values()))
        job.stop()
        job.wait()
