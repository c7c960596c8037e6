"""What only a process of its own can show."""

import json
import signal
import subprocess
import sys

import pytest

from core.formats.session.file import read_session

COMMAND = [sys.executable, "-m", "core.cli"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or libc")

# Says when it is well past a short warm-up.
TALKING_MODEL = """
import itertools
dim, calls = 1, itertools.count()
def log_density(x):
    if next(calls) == 20_000:
        print("sampling", flush=True)
    return -x[0] ** 2
"""


@pytest.mark.parametrize("command", ["run", "compare", "diagnose", "plot", "export"])
def test_help_loads_nothing_heavy(command):
    timed = [sys.executable, "-X", "importtime", "-m", "core.cli", command, "--help"]
    done = subprocess.run(timed, check=True, **PIPES)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numba", "matplotlib", "scipy", "h5py", "joblib", "rich"}


@posix_only
def test_what_a_model_prints_stays_out_of_the_results(tmp_path):
    model = tmp_path / "model.py"
    model.write_text(f"import ctypes; print('Python'); ctypes.CDLL(None).puts(b'C'){TALKING_MODEL}")
    options = "-m fixed --draws 10 --seed 1 --json"
    done = subprocess.run([*COMMAND, "run", model, *options.split()], **PIPES)
    assert json.loads(done.stdout)["draws"] == 10
    assert {"Python", "C"} <= set(done.stderr.split())


@posix_only
@pytest.mark.parametrize("request_to_leave", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_draws(tmp_path, request_to_leave):
    (tmp_path / "model.py").write_text(TALKING_MODEL)
    line = "run model.py -m fixed --seed 1 --warmup 100 --draws 5e6 -o run.mcmc --json"
    with subprocess.Popen([*COMMAND, *line.split()], cwd=tmp_path, **PIPES) as process:
        try:
            assert process.stderr.readline() == "sampling\n"
            process.send_signal(request_to_leave)
            out, err = process.communicate()
        finally:
            process.kill()
    assert process.returncode in (0, 3)
    assert err == "Stopped. The same command goes on from run.mcmc.\n"
    [record] = read_session(tmp_path / "run.mcmc").values()
    assert record.ending == "stopped"
    assert json.loads(out)["draws"] == record.draws.shape[1] > 0
