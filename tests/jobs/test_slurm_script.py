"""The manual's SLURM script, with real Dask processes on the loopback interface."""

import json
import os
import re
import shutil
import ssl
import stat
import subprocess
import sys
import sysconfig
from contextlib import contextmanager, suppress
from pathlib import Path

import dask
import psutil
import pytest
from distributed import Client, Security
from distributed.comm.core import CommClosedError

import core
from core.cli import main
from tests.jobs.runs import until

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("openssl"), reason="needs bash and openssl"
)

MANUAL = Path(__file__).parents[2] / "docs" / "clusters.md"
SCRIPT = re.search(r"```sh\n(#!/bin/bash.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
# Slow enough to be sent to a worker, which leaves a mark.
MODEL = """
import pathlib, time, distributed
dim = 1
def log_density(x):
    try:
        distributed.get_worker()
        pathlib.Path("worked").touch()
    except ValueError:
        pass
    time.sleep(0.005)
    return -x @ x
"""


@contextmanager
def submitted(folder, script, srun='exec "$@"'):
    (programs := folder / "bin").mkdir()
    for name, line in {"srun": srun, "hostname": "echo 127.0.0.1"}.items():
        (programs / name).write_text(f"#!/bin/sh\n{line}\n")
        (programs / name).chmod(0o700)
    (folder / "model.py").write_text(MODEL)
    path = os.pathsep.join([str(programs), sysconfig.get_path("scripts"), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "SLURM_NTASKS": "1", "SLURM_CPUS_PER_TASK": "1"}
    with (folder / "log").open("w") as log:
        job = psutil.Popen(
            ["bash", "-c", script], cwd=folder, env=env, stdout=log, stderr=subprocess.STDOUT
        )
    try:
        yield job
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*job.children(recursive=True), job]:
                process.kill()
        job.wait()


def listening(job):
    sockets = [each for child in job.children(recursive=True) for each in child.net_connections()]
    return [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]


def test_only_the_owner_gets_in_and_the_time_limit_saves_the_run(tmp_path, capfd):
    with submitted(tmp_path, SCRIPT.replace("-o run.mcmc", "--ess 1e6 -o run.mcmc")) as job:
        marks = tmp_path / "worked", tmp_path / "run.mcmc"
        until(lambda: all(map(Path.exists, marks)) or job.poll() is not None)
        assert job.poll() is None, (tmp_path / "log").read_text()
        [private] = tmp_path.glob("dask-*")
        for path in (private, private / "key.pem"):
            assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
        assert {each.ip for each in listening(job)} == {"127.0.0.1"}

        address = json.loads((private / "scheduler.json").read_text())["address"]
        cert, key = str(private / "cert.pem"), str(private / "key.pem")
        context = ssl.create_default_context(cafile=cert)
        context.check_hostname = False
        words = {"security": Security(require_encryption=True), "set_as_default": False}
        with pytest.MonkeyPatch.context() as patch:
            # Dask's own client would not even try without a key.
            patch.setattr(Security, "_get_tls_context", lambda *_: context)
            with pytest.raises((OSError, CommClosedError)):
                Client(address, timeout=1, **words)
            context.load_cert_chain(cert, key)
            with Client(address, **words) as client:
                [worker] = client.nthreads()
        assert worker.startswith("tls://")
        with dask.config.set({"distributed.comm.timeouts.connect": 1}):
            assert main(["run", "normal", "--scheduler", address.replace("tls", "tcp")]) == 1
            assert main(["run", "normal", "--scheduler", address]) == 1
        assert "must name the cluster's keys" in capfd.readouterr().err

        others = job.children(recursive=True)
        job.terminate()
        job.wait(60)
        assert "The same command goes on from run.mcmc" in (tmp_path / "log").read_text()
        assert core.load(tmp_path / "run.mcmc").runs["auto"].record.ending == "stopped"
        assert not private.exists()
        until(lambda: not any(map(is_alive, others)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_workers_that_never_come(tmp_path):
    # The time must also do for the scheduler to start.
    script = SCRIPT.replace("--scheduler-timeout 600", "--scheduler-timeout 10")
    with submitted(tmp_path, script, srun="exit 1") as job:
        assert job.wait(120) == 1
    assert "no worker joined the Dask cluster within 10 s" in (tmp_path / "log").read_text()
    assert not list(tmp_path.glob("dask-*"))


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [(None, 1, "no Dask scheduler wrote"), ('{"addr', 1, "within 1 s"), ("{}", 2, "no address")],
)
def test_a_scheduler_file_with_no_address(tmp_path, capfd, text, status, message):
    path = tmp_path / "scheduler.json"
    if text:
        path.write_text(text)
    assert main(["run", "normal", "--scheduler", str(path), "--scheduler-timeout", "1"]) == status
    assert message in capfd.readouterr().err


def test_a_timeout_without_a_scheduler(capfd):
    assert main(["run", "normal", "--scheduler-timeout", "1"]) == 2
    assert "give --scheduler too" in capfd.readouterr().err
