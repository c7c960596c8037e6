import re
import runpy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import core

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


def test_dose_response():
    run = core.sample(EXAMPLES / "dose_response.py", seed=1)
    assert run.verdict.ok
    assert 4 < run.summary()["ed50"].median < 8 < run.summary()["ed90"].median


def test_predator_prey_draws_its_band(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = runpy.run_path(str(EXAMPLES / "predator_prey.py"), run_name="__main__")
    assert script["run"].verdict.ok
    assert script["run"].summary()["noise"].q95 < 0.2
    assert (tmp_path / "predator_prey.png").read_bytes().startswith(b"\x89PNG")


def test_the_model_in_the_manual(tmp_path):
    source = re.search(r"```python\n(.*?)```", (ROOT / "docs/your-model.md").read_text(), re.S)
    (tmp_path / "model.py").write_text(source[1])
    assert core.sample(tmp_path / "model.py", seed=1).verdict.ok


# What a notebook's user may also do: hand a cell's function to workers, and press the stop button.
FURTHER = """
import os, signal, threading
assert (core.sample(target, seed=1, workers=2).draws == run.draws).all()
threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
core.sample(target, "fixed", seed=1, ess=None, max_time=100).record.ending
"""


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    notebook = nbformat.read(EXAMPLES / "lighthouse.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(FURTHER))
    folder = tmp_path_factory.mktemp("notebook")
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_the_notebook_shows_progress_the_summary_and_one_figure(outputs):
    shown = [output.get("data", {}) for output in outputs]
    [table] = [data["text/html"] for data in shown if "text/html" in data]
    assert all(text in table for text in ("<table", "distance", "OK: the draws pass"))
    assert sum("image/png" in data for data in shown) == 1
    assert any("evaluations" in output.get("text", "") for output in outputs)
    assert not [output for output in outputs if output.get("name") == "stderr"]


def test_interrupting_the_kernel_returns_the_run(outputs):
    assert outputs[-1].data["text/plain"] == "'stopped'"
