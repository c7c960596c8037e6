import json
import sys
from pathlib import Path

import numpy as np
import pytest

import core
from core.cli import main
from tests.jobs.runs import assert_same

# It imports and reads both while it loads and while it is called.
MODEL = """
from pathlib import Path
import beside
names = ["a", "b"]
bounds = {"b": (0, None)}
width = float(Path("width.txt").read_text())

def log_density(x):
    import late
    return -((x[0] - beside.centre) / width) ** 2 - x[1] * late.rate * Path("width.txt").exists()
"""


@pytest.fixture
def write_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(centre):
        (folder := Path(f"model {centre}")).mkdir()
        files = {"model.py": MODEL, "beside.py": f"{centre = }", "late.py": "rate = 1"}
        for name, text in (files | {"width.txt": "0.1"}).items():
            (folder / name).write_text(text)
        return folder / "model.py"

    return write


def test_each_model_sees_its_own_folder_in_workers_too(write_model, tmp_path):
    targets = {centre: core.load_model(write_model(centre)) for centre in (1, 5)}
    for centre, target in targets.items():
        assert target.log_density([centre, 2]) == -2
        runs = [core.sample(target, "adaptive", seed=1, draws=500, workers=n) for n in (1, 2)]
        assert_same(*runs)
        assert runs[0]["a"].mean() == pytest.approx(centre, abs=0.05)
    assert Path.cwd() == tmp_path
    assert not {"beside", "late"} & sys.modules.keys()


def test_an_edited_neighbour_is_read_again(write_model):
    path = write_model(1)
    core.load_model(path)
    path.with_name("beside.py").write_text("centre = 2")
    assert core.load_model(path).log_density([2, 0]) == 0


def test_paths_stay_the_users_while_a_model_runs(write_model, tmp_path):
    path = write_model(1)
    job = core.start(path, "fixed", seed=1, draws=10**6, checkpoint="busy.mcmc")
    for index in range(5):
        core.sample("normal", "fixed", seed=1, draws=10).save(f"{index}.mcmc")
    job.stop()
    job.wait()
    assert len(list(tmp_path.glob("*.mcmc"))) == 6


def test_a_saved_run_finds_its_model_again(write_model, monkeypatch):
    path = write_model(1).resolve()
    core.sample(path, "fixed", seed=1, draws=50).save(saved := Path("run.mcmc").resolve())
    monkeypatch.chdir(path.parent)
    longer = core.load(saved).runs["fixed"].extend(draws=50)
    assert_same(longer, core.sample(path, "fixed", seed=1, draws=100))
    path.with_name("width.txt").write_text("0.2")
    with pytest.raises(core.InputError, match="data have changed"):
        core.load(saved).runs["fixed"].extend(draws=50)


@pytest.mark.parametrize(
    ("source", "kind", "message"),
    [
        (None, core.FileError, "cannot read"),
        ("dim = 1", core.FileError, "no function log_density"),
        ("def log_density(x): return 0", core.InputError, "model.py: .*names or dim"),
        ("dim = (", core.DensityError, "SyntaxError"),
        ("\nimport absent_module", core.DensityError, "line 2"),
        ("raise SystemExit", core.DensityError, "failed to load"),
    ],
)
def test_a_file_that_is_no_model(tmp_path, source, kind, message):
    if source:
        (tmp_path / "model.py").write_text(source)
    with pytest.raises(kind, match=message):
        core.load_model(tmp_path / "model.py")


@pytest.mark.parametrize(
    ("start", "means"), [("3,4", [3, 4]), ("b=4,a=-3", [-3, 4]), ("2 --start 4", [3, 3])]
)
def test_start_on_the_command_line(write_model, capfd, start, means):
    line = f"-m fixed --scale 1e-9 --warmup 0 --draws 5 --chains 2 --seed 1 --json --start {start}"
    main(["run", str(write_model(1)), *line.split()])
    found = json.loads(capfd.readouterr().out)["parameters"]
    np.testing.assert_allclose([found[name]["mean"] for name in "ab"], means)


@pytest.mark.parametrize("start", ["1,2,3", "a=1", "a=1,c=2", "a=1,2", "here", "0,-1"])
def test_a_wrong_start_on_the_command_line(write_model, capfd, start):
    assert main(["run", str(write_model(1)), "--start", start]) == 2
    assert "start" in capfd.readouterr().err
