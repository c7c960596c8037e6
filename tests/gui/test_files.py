"""Recovery, and what is remembered."""

import os
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from PySide6.QtWidgets import QMessageBox

import core
from mcmc_gui import theme


def test_runs_that_a_lost_window_left_are_recovered_and_go_on(launch, tmp_path):
    first = launch()
    first.choose("normal", 3, ["adaptive"], fast=False)
    first.run()
    first.wait_for_steps()
    first.click(first.actions.stop)
    first.wait_until_idle()

    second = launch()
    second.choose("normal", 1, ["fixed"])
    second.window.open_initial([])
    assert not second.window.findChildren(QMessageBox), "a living window's runs are its own"
    first.window.shut_down()
    second.window.open_initial([])
    second.answer("Recover")
    second.wait_until_idle()
    assert 0 < second.steps()["adaptive"] < 990

    second.click(second.actions.continue_runs)
    second.wait_until_idle()
    second.window.close()
    second.answer("Save")
    second.name_file(tmp_path / "run.mcmc")
    second.wait(second.window.isHidden)
    target = core.target("normal", dim=3)
    method = core.Adaptive(scale=0.005**0.5)  # the race's, which its box shows rounded
    whole = core.sample(target, method, seed=1, ess=None, max_evaluations=4000)
    assert np.array_equal(core.load(tmp_path / "run.mcmc").runs["adaptive"].draws, whole.draws)


def test_settings_theme_and_recent_files_are_remembered(launch, write_model):
    first = launch()
    first.drop(model := write_model())
    first.click(first.actions.stop)
    first.wait_until_idle()
    first.window.menus.themes.actions()[2].trigger()
    first.window.panels.setSizes([300, 600, 380])
    sizes = first.window.panels.sizes()
    assert first.window.close()
    theme.apply("light")

    second = launch()
    second.window.open_initial([])
    assert theme.scheme == theme.SCHEMES["dark"]
    assert second.window.panels.sizes() == sizes
    assert second.setup.target.model == model
    assert not second.app_model.task, "a model runs only when it is asked to"
    second.window.menus.recent.aboutToShow.emit()
    assert second.window.menus.recent.actions()[0].text().startswith("model.py")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's folders and signals")
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL"])
def test_the_command_leaves_no_process_behind(tmp_path, write_model, qtbot, ending):
    model = write_model("open('called', 'w').close()\ntime.sleep(0.01)\nreturn -float(x @ x)")
    home = os.environ | {"XDG_CONFIG_HOME": str(tmp_path), "XDG_STATE_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "mcmc_gui", model]
    with subprocess.Popen(command, env=home, stderr=subprocess.PIPE, text=True) as process:
        try:
            qtbot.waitUntil(model.with_name("called").exists, timeout=150_000)
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.send_signal(getattr(signal, ending))
        errors = process.stderr.read()  # ends when the last child has let go of it
    assert children
    qtbot.waitUntil(lambda: not any(map(is_alive, children)), timeout=10_000)
    if ending == "SIGTERM":
        assert process.returncode == 0
        assert "Traceback" not in errors
