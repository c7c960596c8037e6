"""What reaches worker processes, and what happens when they fail."""

import importlib.util
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import core
from tests.jobs.runs import assert_same, banana, model, until

SHORT = {"seed": 1, "draws": 20, "warmup": 0}


def telling(report):
    """A density that is slow enough to be handed out, and gives `report()` as a derived number."""

    def log_density(x):
        time.sleep(0.002)
        return -x @ x, {"told": report(), "pid": os.getpid()}

    return core.Target(log_density, dim=1)


def told_by_workers(target):
    run = core.sample(target, "fixed", workers=2, **SHORT)
    assert os.getpid() not in run["pid"][-5:]
    return set(run["told"][run["pid"] != os.getpid()])


class Likelihood:
    def __init__(self, centre):
        self.centre = centre

    def at(self, x):
        return -((x[0] - self.centre) ** 2)


def test_lambdas_closures_and_bound_methods():
    centre = 3.0
    for function in (lambda x: -((x[0] - centre) ** 2), Likelihood(centre).at):
        assert_same(*(core.sample(function, "fixed", dim=1, workers=n, **SHORT) for n in (1, 2)))


class Heavy:
    """Holds 100 MB, and leaves a line in a file whenever it is unpickled."""

    def __init__(self, log):
        self.log, self.data = log, np.ones(12_500_000)

    def __setstate__(self, state):
        vars(self).update(state)
        with self.log.open("a") as file:
            print(os.getpid(), file=file)


def test_large_data_reach_each_worker_once(tmp_path):
    heavy = Heavy(tmp_path / "arrivals")
    assert told_by_workers(telling(lambda: heavy.data[-1])) == {1}
    arrivals = heavy.log.read_text().split()
    assert len(arrivals) == len(set(arrivals)) <= 2


def test_a_module_loaded_by_path_and_changed_since(tmp_path, monkeypatch):
    (tmp_path / "far.py").write_text("centre = 0\ndef f(x): return -(x[0] - centre) ** 2")
    spec = importlib.util.spec_from_file_location("far", tmp_path / "far.py")
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(importlib.sys.modules, "far", module)
    spec.loader.exec_module(module)
    for module.centre in (1, 2):
        assert_same(*(core.sample(module.f, "fixed", dim=1, workers=n, **SHORT) for n in (1, 2)))


def test_workers_follow_a_change_of_folder(tmp_path, monkeypatch):
    for number in (1, 2):
        (folder := tmp_path / str(number)).mkdir()
        (folder / "number").write_text(str(number))
        monkeypatch.chdir(folder)
        assert told_by_workers(telling(lambda: int(Path("number").read_text()))) == {number}


def test_workers_honour_omp_num_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setenv("MKL_NUM_THREADS", "5")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)

    def limits():
        return int("".join(os.getenv(f"{n}_NUM_THREADS", "0") for n in ("OMP", "OPENBLAS", "MKL")))

    assert told_by_workers(telling(limits)) == {335}


def test_a_density_that_cannot_be_sent():
    lock = threading.Lock()
    with pytest.raises(core.InputError, match="put it in a model file"):
        core.sample(lambda x: float(lock.locked()), dim=1, workers=2)


def test_an_error_in_a_worker_has_the_users_traceback_and_spares_other_jobs():
    other = core.start(model(), "adaptive", seed=1, draws=5000, workers=2)
    with pytest.raises(core.DensityError, match=r"(?s)failed at x1 = .*test_processes.*typo"):
        core.sample(lambda x: x.typo, dim=1, workers=2)
    assert_same(other.wait(), core.sample(model(), "adaptive", seed=1, draws=5000))


def test_a_density_that_kills_its_worker():
    parent = os.getpid()
    with pytest.raises(core.DensityError, match="worker process died"):
        core.sample(lambda x: os._exit(1) if os.getpid() != parent else 0, dim=1, workers=2)
    assert core.sample(model(banana), "fixed", workers=2, **SHORT).record.ending == "draws"


def test_stop_ends_a_worker_that_hangs(tmp_path):
    def hanging(x):
        (tmp_path / str(os.getpid())).touch()
        time.sleep(1000)

    job = core.start(hanging, dim=1, workers=2)
    until(lambda: any(tmp_path.iterdir()))
    job.stop()
    assert job.wait().record.ending == "stopped"
    until(lambda: not any(psutil.pid_exists(int(path.name)) for path in tmp_path.iterdir()))


# Each worker says when it is in the density, where it then stays.
HANGING_MODEL = """
import os, time
dim = 1
def log_density(x):
    print(os.getpid(), flush=True)
    time.sleep(1000)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX process groups")
@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_workers_end_with_their_command(tmp_path, how):
    (tmp_path / "model.py").write_text(HANGING_MODEL)
    line = [sys.executable, "-m", "core.cli", "run", tmp_path / "model.py", "--workers", "2"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, process_group=0) as command:
        try:
            worker = psutil.Process(int(command.stderr.readline()))
            if how == "Ctrl-C":  # which a terminal sends to the whole group
                os.killpg(command.pid, signal.SIGINT)
                assert command.wait() == 3
        finally:
            command.kill()
    until(lambda: has_ended(worker))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_python_density_is_called_one_at_a_time_unless_workers_are_given():
    inside, most = [], []

    def log_density(x):
        inside.append(x)
        time.sleep(0.0002)
        most.append(len(inside))
        return -(inside.pop()[0] ** 2)

    target = core.Target(log_density, dim=1)
    for job in [core.start(target, "fixed", **SHORT) for _ in range(2)]:
        job.wait()
    assert max(most) == 1


@pytest.mark.parametrize(
    ("words", "advice"), [({"workers": 2, "chains": 1}, "stand idle"), ({}, "workers=4 would")]
)
def test_a_slow_run_says_what_other_workers_would_do(words, advice, monkeypatch):
    monkeypatch.setattr("core.parallel.scheduler.SLOW_SECONDS", 0)
    monkeypatch.setattr("joblib.cpu_count", lambda: 8 if not words else os.cpu_count())
    assert advice in str(core.sample(model(), "fixed", **SHORT, **words).summary().notes)
