"""Where and how the user's density is called, and how a run ends if it never returns."""

import ctypes
import json
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numba
import numpy as np
import pytest

import core
from tests.jobs.runs import assert_same, banana, model, until

SHORT = {"seed": 1, "draws": 200, "warmup": 50}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

C_CODE = """
static volatile double work[64];
double with_static_work(double x) {
    for (int i = 0; i < 64; i++) work[i] = x;
    double sum = 0;
    for (int i = 0; i < 64; i++) sum += work[i] * work[i];
    return -0.5 * sum / 64;
}
double with_large_frame(double x) {
    volatile double local[1 << 19];
    for (int i = (1 << 19) - 1; i >= 0; i -= 512) local[i] = x;
    return -0.5 * local[511] * local[511];
}
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    path = tmp_path_factory.mktemp("c") / "density.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", path], input=C_CODE.encode())
    found = ctypes.CDLL(str(path))
    for function in (found.with_static_work, found.with_large_frame):
        function.restype, function.argtypes = ctypes.c_double, [ctypes.c_double]
    return found


@posix
def test_the_density_may_use_signals():
    threads = set()

    def with_alarm(x):
        threads.add(threading.current_thread())
        signal.signal(signal.SIGUSR1, signal.SIG_DFL)
        return -x @ x

    core.sample(with_alarm, dim=1, progress=True, max_time=100, **SHORT).extend(draws=10)
    core.compare(with_alarm, ["fixed"], 100, dim=1)
    core.sweep(with_alarm, 5, steps=100, dim=1, on_update=lambda _: True)
    core.replicate(with_alarm, count=2, draws=10, dim=1)
    assert threads == {threading.main_thread()}
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_density_may_itself_sample():
    def outer(x):
        return -x @ x + 0 * core.sample(model(), "fixed", draws=1, warmup=0).evaluations

    assert core.sample(outer, "fixed", dim=1, draws=3, warmup=0).draws.shape == (4, 3, 1)


def test_c_code_has_a_large_stack(library):
    usual = threading.stack_size(2**19)  # as on macOS
    try:
        target = core.Target(lambda x: library.with_large_frame(x[0]), dim=1)
        assert_same(
            core.sample(target, "fixed", **SHORT), core.start(target, "fixed", **SHORT).wait()
        )
    finally:
        threading.stack_size(usual)


def test_compiled_code_that_calls_c_is_never_called_twice_at_once(library):
    function = library.with_static_work
    targets = [core.Target(numba.njit(lambda x: function(x[0])), dim=1) for _ in range(2)]
    jobs = [core.start(target, "fixed", seed=1, draws=100_000) for target in targets]
    for run in [job.wait() for job in jobs]:
        np.testing.assert_allclose(run.log_density, -0.5 * run.draws[..., 0] ** 2)


PARALLEL = """
import numba, core
@numba.njit(parallel=True)
def log_density(x):
    total = 0.0
    for i in numba.prange(len(x)):
        total -= 0.5 * x[i] ** 2
    return total
print(core.sample(log_density, "fixed", dim=2, seed=1, draws=3000).flat.std())
"""


def test_compiled_code_with_threads_of_its_own(monkeypatch):
    monkeypatch.setenv("NUMBA_THREADING_LAYER", "workqueue")
    said = subprocess.run([sys.executable, "-c", PARALLEL], capture_output=True, check=True)
    assert float(said.stdout) == pytest.approx(1, abs=0.1)


@posix
@pytest.mark.parametrize("seed", range(10))
def test_ctrl_c_at_any_moment_leaves_true_draws(seed):
    def swallowing(x):
        try:
            return banana(x)
        except KeyboardInterrupt:
            return 1e6, {"sum": 0}

    main, began = threading.get_ident(), set()

    def interrupt():
        until(lambda: began)
        time.sleep(np.random.default_rng(seed).uniform(0.02, 0.1))
        signal.pthread_kill(main, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    words = {"seed": 1, "warmup": 0, "ess": None, "max_time": 60}
    run = core.sample(model(lambda x: began.add(1) or swallowing(x)), "fixed", **words)
    assert run.record.ending == "stopped"
    assert_same(
        run.extend(draws=5), core.sample(model(), "fixed", draws=run.record.steps + 5, **words)
    )


@pytest.mark.parametrize("begin", [core.sample, lambda *a, **k: core.start(*a, **k).wait()])
@pytest.mark.parametrize("ctrl_c", [signal.default_int_handler, signal.SIG_IGN])
def test_the_cap_on_time_ends_a_call_that_hangs(begin, ctrl_c, monkeypatch):
    signal.signal(signal.SIGINT, ctrl_c)
    monkeypatch.setattr("core.jobs.runner.OVERTIME_SECONDS", 0.1)
    calls, released = iter(range(10**9)), threading.Event()
    core.sample(model(), "fixed", draws=1)  # compiled by now

    def hanging(x):
        if next(calls) == 3000:
            released.wait()
        return banana(x)

    try:
        run = begin(model(hanging), "fixed", seed=1, warmup=10, draws=10**5, max_time=1)
    finally:
        released.set()
    assert run.record.ending == "max_time"
    assert run.record.steps > 100


MISBEHAVING = """
import ctypes, itertools, pathlib
dim, calls = 1, itertools.count()
def log_density(x):
    if next(calls) == 3000:
        pathlib.Path("stuck").touch()
        {}
    return -x @ x
"""


@posix
@pytest.mark.parametrize(
    ("fault", "options", "status"),
    [
        ("ctypes.PyDLL(None).sleep(10**6)", [], 3),
        ("ctypes.PyDLL(None).sleep(10**6)", ["--max-time", "4"], 3),
        ("ctypes.string_at(0)", [], 1),
    ],
)
def test_the_command_ends_with_its_draws_whatever_the_density_does(
    tmp_path, fault, options, status
):
    (tmp_path / "model.py").write_text(MISBEHAVING.format(fault))
    line = [sys.executable, "-m", "core.cli", "run", tmp_path / "model.py", "-m", "fixed", "--json"]
    line += ["--warmup", "0", "--draws", "100000", "-o", tmp_path / "run.mcmc", *options]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as command:
        try:
            until((tmp_path / "stuck").exists)
            if status == 3 and not options:
                command.terminate()
            printed = command.communicate(timeout=100)[0]
        finally:
            command.kill()
    steps = core.load(tmp_path / "run.mcmc").runs["fixed"].record.steps
    assert steps > 100
    assert command.returncode in ((0, 3) if status == 3 else (1,))
    assert status == 1 or json.loads(printed)["draws"] == steps


READING = """
from pathlib import Path
import config
dim, centre = 1, float(Path("data.txt").read_text())
def log_density(x):
    import config as again
    return -0.5 * (x[0] - centre - again.SHIFT) ** 2 * Path("data.txt").exists()
"""


@pytest.fixture
def model_file(tmp_path, monkeypatch):
    """The model's centre is 2 + 5, and the caller has a `config` of its own."""
    monkeypatch.chdir(tmp_path)
    Path("m").mkdir()
    files = {"m/model.py": READING, "m/data.txt": "2", "m/config.py": "SHIFT = 5"}
    for name, text in (files | {"config.py": "SHIFT = 0"}).items():
        Path(name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield Path("m/model.py"), __import__("config")
    del sys.modules["config"]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_model_file_gets_its_own_modules(model_file, workers):
    path, ours = model_file
    run = core.sample(path, "fixed", workers=workers, **SHORT)
    assert run["x1"].mean() == pytest.approx(7, abs=0.4)
    assert sys.modules["config"] is ours


def test_also_from_a_folder_that_it_adds_to_the_path(model_file):
    path, ours = model_file
    Path("m/lib").mkdir()
    Path("m/config.py").rename("m/lib/config.py")
    path.write_text("import sys; sys.path.insert(0, 'lib')" + READING)
    before = list(sys.path)
    assert core.load_model(path).log_density([7]) == 0
    assert (sys.modules["config"], sys.path) == (ours, before)


@pytest.mark.parametrize("load", [str, core.load_model])
def test_a_background_job_never_changes_the_callers_folder_or_modules(model_file, load, tmp_path):
    path, ours = model_file
    job = core.start(load(path), "fixed", seed=1, draws=5000)
    while not job.done:
        Path("data.txt").write_text("the caller's")
        assert (Path.cwd(), sys.modules["config"]) == (tmp_path, ours)
    assert Path("m/data.txt").read_text() == "2"
    assert_same(job.wait(), core.sample(path, "fixed", seed=1, draws=5000))


def test_a_background_job_has_the_data_that_were_loaded(model_file):
    path, jobs = model_file[0], {}
    for centre in (10, 20):
        Path("m/data.txt").write_text(str(centre))
        jobs[centre + 5] = core.start(target := core.load_model(path), "adaptive", seed=1)
    Path("m/data.txt").write_text("30")
    for centre, job in jobs.items():
        assert job.wait()["x1"].mean() == pytest.approx(centre, abs=0.2)
    with pytest.raises(core.DensityError, match="does not compute the same density"):
        core.start(target, "fixed", **SHORT).wait()
