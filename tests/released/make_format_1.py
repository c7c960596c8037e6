"""Writes format-1.zip: what release 0.1.0 stored, and what it showed of each file.

Run it only with that release (commit c2e2ba5) first on the import path:

    PYTHONPATH=PATH_OF_THE_RELEASE python tests/released/make_format_1.py
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import models
from shown import shown

import core

PLAN = {"seed": 1, "chains": 2}
KILLED = """
import os, time, core, models
job = core.start(models.curved_target(), "adaptive", seed=1, chains=2, warmup=200, paused=True,
                 checkpoint="killed.mcmc")
job.step(300)
time.sleep(1.5)
os._exit(0)
"""


def stopped(target, method, name, steps):
    job = core.start(target, method, checkpoint=name, paused=True, **PLAN)
    job.step(steps)
    job.stop()
    return job.wait().record


def write_runs():
    target = models.curved_target()
    for method in core.METHODS:
        calls = 150 if method in ("auto", "tempering") else 3
        run = core.sample(
            target, method, checkpoint=f"{method}-search.mcmc", max_evaluations=calls, **PLAN
        )
        assert not run.record.warmup_steps
        assert not stopped(target, method, f"{method}-warm-up.mcmc", 150).steps
        core.sample(target, method, checkpoint=f"{method}-end.mcmc", draws=200, warmup=500, **PLAN)
        steps = core.sample(target, method, draws=1, **PLAN).record.warmup_steps + 120
        assert stopped(target, method, f"{method}-sampling.mcmc", steps).steps == 120
    for method in ("auto", "tempering"):
        core.sample(
            models.two_modes_target(), method, checkpoint=f"{method}-modes.mcmc", draws=200, **PLAN
        )
    core.sample("funnel", dim=3, checkpoint="converged.mcmc", ess=400, **PLAN)
    cut = core.sample(models.cut_prior_target(), "tempering", draws=300, warmup=300, **PLAN)
    cut.save("evidence.mcmc")
    own = {"draws": 50, "thin": 3, "warmup": 50, "checkpoint": "own-proposal.mcmc"}
    core.sample(target, models.own_proposal(), **own, **PLAN)
    path = os.pathsep.join([*sys.path[1:2], str(Path(__file__).parent)])
    subprocess.run(
        [sys.executable, "-c", KILLED], check=True, env=os.environ | {"PYTHONPATH": path}
    )


def write_studies():
    core.compare("normal", dim=2, evaluations=1500, **PLAN).save("comparison.mcmc")
    core.sweep("normal", 5, steps=1000, seed=1, dim=2).save("sweep.mcmc")
    core.replicate("normal", "adaptive", 20, 50, seed=1, dim=2).save("replicates.mcmc")


def write_window_files():
    """A window that changes its settings, stops a race, and is lost without saving."""
    os.environ["XDG_CONFIG_HOME"] = str(Path("config").absolute())
    os.environ["XDG_STATE_HOME"] = str(Path("state").absolute())
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtWidgets import QApplication

    from mcmc_gui.state.preferences import Preferences
    from mcmc_gui.window import Window

    app, window = QApplication([]), Window(Preferences.load())

    def until(condition):
        while not condition():
            app.processEvents()
            time.sleep(0.01)

    window.show()
    window.menus.themes.actions()[2].trigger()
    setup, bench = window.setup, window.bench
    setup.target.choice.setCurrentText("student-t")
    setup.target.dimension.editors["dimension"].setText("3")
    for name, box in setup.methods.ticks.items():
        box.setChecked(name in ("adaptive", "auto"))
    setup.rest.editors["seed"].setText("7")
    setup.plan.editors["max_evaluations"].setText("12000")
    window.verbs.run.trigger()
    until(lambda: min((s.status.steps for s in bench.frame.snapshots.values()), default=0) > 100)
    window.verbs.stop.trigger()
    until(lambda: bench.is_settled)
    window._remember()  # as closing does
    window.shut()


def main():
    archive, here = Path(__file__).with_name("format-1.zip").absolute(), Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_runs()
        write_studies()
        write_window_files()
        # From a copy, since that release changes a killed run's files as it reads them.
        with tempfile.TemporaryDirectory() as other:
            copy = Path(shutil.copytree(folder, Path(other, "copy")))
            files = sorted(copy.rglob("*.mcmc"))
            seen = {file.relative_to(copy).as_posix(): shown(core.load(file)) for file in files}
        Path("shown.json").write_text(json.dumps(seen, indent=1), encoding="utf-8")
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_LZMA) as packed:
            for file in sorted(Path().rglob("*")):
                if file.is_file():
                    packed.write(file)
        os.chdir(here)


if __name__ == "__main__":
    main()
