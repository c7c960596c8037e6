"""The Python blocks of a page run in order, with what its text takes for granted."""

import os
import re
import shutil
from functools import partial
from pathlib import Path

import distributed
import numpy as np
import pytest

import core
from core.cli import main

BLOCK = re.compile(r"^```python\n(.*?)^```", re.S | re.M)
# A block that begins with a file's name is that file.
FILE_NAME = re.compile(r"# (\w+\.py)\n")
MANUAL = (Path(__file__).parents[1] / "released" / "manual-0.1.0.md").read_text(encoding="utf-8")
RELEASED = dict(section.split("\n", 1) for section in MANUAL.split("\n## ")[1:])


@pytest.fixture(scope="module")
def granted():
    target = core.Target(lambda x: -0.5 * np.sum((x - 3) ** 2), names=["tau", "sigma"])
    return {"core": core, "np": np, "target": target, "run": core.sample(target, seed=1)}


@pytest.fixture
def folder(tmp_path, monkeypatch, granted):
    monkeypatch.chdir(tmp_path)
    for number, chain in enumerate(granted["run"].draws, 1):
        np.savetxt(f"out_{number}.csv", chain, delimiter=",", header="tau,sigma", comments="")
    # The manual's cluster becomes one in this process, and its unseeded runs get a seed.
    here = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    local = partial(distributed.Client, processes=False, **here)
    monkeypatch.setattr(distributed, "Client", lambda *_, **__: local())
    monkeypatch.setattr("secrets.randbelow", lambda _: 1)
    return tmp_path


def test_examples_run(page, granted, folder):
    run_blocks(page.read_text(encoding="utf-8"), page, granted)


@pytest.mark.parametrize("page", RELEASED)
def test_the_released_examples_still_run(page, granted, folder):
    run_blocks(RELEASED[page], Path(page), granted)
    for number in (1, 2):
        shutil.copy(f"out_{number}.csv", f"output_{number}.csv")
    if not Path("model.py").exists():
        Path("model.py").write_text("dim = 1\ndef log_density(x): return -x @ x")
    for line in re.findall(r"^mcmc-tune ([^#\n]*)", RELEASED[page], re.M):
        if "--scheduler" not in line:
            if line.startswith("run "):
                Path("run.mcmc").unlink(missing_ok=True)
            assert main(line.split()) in (0, 3), line


def run_blocks(text, page, granted):
    names = {} if page.name == "README.md" else dict(granted)  # a new user has nothing else
    for block in BLOCK.finditer(text):
        if file := FILE_NAME.match(block[1]):
            Path(file[1]).write_text(block[1], encoding="utf-8")
            names["target"] = core.load_model(file[1])
        else:
            above = "\n" * text.count("\n", 0, block.start(1))  # so that errors give the line
            exec(compile(above + block[1], os.fspath(page), "exec"), names)
