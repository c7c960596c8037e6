"""The settings and the unsaved runs that a window of release 0.1.0 left behind."""

import json
import shutil

import numpy as np

import core
from mcmc_gui import theme
from tests.released.conftest import released  # noqa: F401


def test_they_are_remembered_and_recovered(launch, released, tmp_path):  # noqa: F811
    for kind in ("config", "state"):
        shutil.copytree(released / kind / "mcmc-tuner", tmp_path / f"user_{kind}_path")
    settings = json.loads((tmp_path / "user_config_path" / "window.json").read_text())
    left = {}
    for file in (released / "state").rglob("*.mcmc"):
        left |= core.load(file).runs

    user = launch()
    assert theme.scheme == theme.SCHEMES["dark"]
    assert user.setup.texts().items() >= settings["forms"].items()
    user.window.open_initial([])
    user.answer("Recover")
    user.wait_until_idle()
    assert user.steps() == {label: run.snapshot().status.steps for label, run in left.items()}
    assert left.keys() == {"auto", "adaptive"}

    user.tick(user.window.toolbar.speed.ramp, False)
    user.click(user.actions.continue_runs)
    user.wait_until_idle()
    assert len(user.app_model.autosave.files) == 2
    for file in user.app_model.autosave.files:
        [run] = core.load(file).runs.values()
        assert run.record.ending in ("converged", "max_evaluations")
        assert np.abs(np.median(run.flat, axis=0)).max() < 0.3
    theme.apply("light")
