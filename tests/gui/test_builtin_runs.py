"""Built-in targets, from Run to a file and back."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import core
from mcmc_gui.views.live_plots import Acceptance, Histogram, Scale
from mcmc_gui.worker.replies import Stage
from mcmc_gui.worker.requests import Tab


def saved(user, path):
    user.click(user.actions.save)
    user.name_file(path)
    user.wait_until_idle()
    return core.load(path)


def copied_runs(user):
    QApplication.clipboard().clear()
    user.press("Ctrl+Shift+C")
    user.wait(QApplication.clipboard().text)
    namespace = {}
    exec(QApplication.clipboard().text(), namespace)
    return namespace["runs"]


def test_it_opens_on_the_classic_comparison_and_shows_the_tuning(user):
    user.type(user.setup.advanced.editors["seed"], 1)
    user.window.open_initial([])
    user.wait_for_steps()
    assert user.app_model.frame.title == "normal, d = 30"
    assert list(user.steps()) == ["fixed", "adaptive", "tempering", "auto"]
    assert core.EXPERIMENTS["race"].look_for in user.window.hint.text
    assert user.app_model.speed.limit is not None
    user.tick(user.window.toolbar.speed.ramp, False)
    user.wait_until_idle()

    live = user.tab(Tab.LIVE)
    rates, scales = live.plots[Acceptance].curves, live.plots[Scale].curves
    assert rates["adaptive"].yData[-1] == pytest.approx(0.234, abs=0.02)
    assert rates["fixed"].yData[-1] > 0.8
    variances = 100 ** scales["adaptive"].yData
    assert variances[0] == pytest.approx(0.005, rel=1e-4)
    assert 0.17 < variances[-1] < 0.22
    assert live.plots[Histogram].exact.yData.max() == pytest.approx(0.3989, abs=1e-3)
    assert len({curve.opts["pen"].color().name() for curve in rates.values()}) == 4
    assert live.plots[Acceptance].band.isVisible()
    trace = live.traces[1]
    assert 0 < trace.warmup.getRegion()[1] < trace.curves["adaptive"].xData[-1]
    verdicts = user.window.results.verdicts.toPlainText()
    assert "✓ adaptive" in verdicts
    assert "✗ fixed" in verdicts
    # The startup demo closes without a question about saving.
    assert user.window.close()


def test_run_pause_step_stop_save_reopen_export(user, tmp_path):
    user.choose("banana", 3, ["adaptive", "fixed"], evaluations=10**8, fast=False)
    user.run()
    user.wait_for_steps()
    user.click(user.actions.pause)
    user.wait(lambda: user.app_model.stage is Stage.PAUSED)
    user.qtbot.wait(300)
    before = user.steps()
    user.click(user.actions.step)
    user.wait(lambda: user.steps() == {label: count + 1 for label, count in before.items()})
    user.click(user.actions.pause)
    user.wait_for_steps(max(before.values()) + 10)
    user.click(user.actions.stop)
    user.wait_until_idle()
    steps, trace = user.steps(), user.tab(Tab.LIVE).traces[0].curves["adaptive"].yData

    session = saved(user, tmp_path / "race.mcmc")
    assert not user.window.isWindowModified()
    again = copied_runs(user)
    assert again.keys() == {"adaptive", "fixed"}
    assert again["adaptive"].warmup_draws.size
    assert again["fixed"].draws.size
    for label, run in again.items():
        assert np.array_equal(run.draws, session.runs[label].draws)
        assert np.array_equal(run.warmup_draws, session.runs[label].warmup_draws)

    user.choose("gamma", 1, ["fixed"])
    user.run()
    user.wait_until_idle()
    user.click(user.actions.open)
    user.name_file(tmp_path / "race.mcmc")
    user.answer("Discard")
    user.wait_until_idle()
    assert user.steps() == steps
    assert np.array_equal(user.tab(Tab.LIVE).traces[0].curves["adaptive"].yData, trace)

    for is_again in (False, True):
        user.click(user.actions.export)
        user.name_file(tmp_path / "draws.npz")
        if is_again:
            user.answer("Yes")
        user.wait_until_idle()
        assert not user.app_model.error_message
    found = core.read_chains(tmp_path / "draws-fixed.npz")
    assert np.array_equal(found.draws, session.runs["fixed"].draws)


def test_continue_pin_and_the_script_that_repeats_them(user, tmp_path):
    user.choose("correlated", 2, ["adaptive"], evaluations=2000)
    user.run()
    user.wait_until_idle()
    user.click(user.actions.continue_runs)
    user.wait_until_idle()
    assert 3990 < user.app_model.frame.snapshots["adaptive"].status.evaluations <= 4000
    user.click(user.actions.pin)
    user.wait_until_idle()

    user.choose("normal", 5, ["adaptive"])
    user.run()
    user.wait_until_idle()
    assert user.window.results.comparison.labels == ["adaptive", "adaptive #1"]
    # The pinned run has no such parameter.
    user.app_model.select(parameter="x5")
    assert "no x5" in user.tab(Tab.LIVE).traces[1].placeholder.text()

    session, again = saved(user, tmp_path / "both.mcmc"), copied_runs(user)
    assert list(again) == list(session.runs)
    for label, run in session.runs.items():
        assert np.array_equal(again[label].draws, run.draws)


def test_changing_the_target_and_quitting_in_mid_run(user):
    user.choose("normal", 30, ["adaptive", "tempering"], evaluations=10**9, fast=False)
    user.run()
    user.wait_for_steps()
    user.app_model.select(parameter="x30")
    user.choose("beta", 1, ["fixed"], evaluations=10**9)
    user.run()
    user.wait_for_steps()
    assert user.app_model.frame.title == "beta, d = 1"
    assert list(user.steps()) == ["fixed"]

    user.press("Ctrl+Q")
    user.answer("Cancel")
    assert user.window.isVisible()
    user.press("Ctrl+Q")
    user.answer("Discard")
    user.wait(user.window.isHidden)
    assert not user.app_model.autosave.folder.exists()


@pytest.mark.parametrize(
    ("form", "field", "text", "named"),
    [
        ("target", "dimension", "0", "dimension"),
        ("target", "dimension", "many", "'many'"),
        ("fixed", "scale", "-1", "scale"),
        ("fixed", "scale", "0,5", "'0,5'"),
        ("plan", "max_evaluations", "", "when to stop"),
    ],
)
def test_a_bad_setting_gets_one_line(user, form, field, text, named):
    forms = {"target": user.setup.target.dimension, "plan": user.setup.plan}
    user.type((forms | user.setup.methods.forms)[form].editors[field], text)
    user.click(user.actions.run)
    user.wait(user.window.error_banner.isVisible)
    assert named in user.window.error_banner.text
    assert "\n" not in user.window.error_banner.text
    QTest.keyClick(user.window, Qt.Key.Key_Escape)
    user.wait(user.window.error_banner.isHidden)


def test_the_script_of_a_continued_run_survives_saving(user, tmp_path):
    user.choose("banana", 2, ["adaptive"], evaluations=2000)
    user.run()
    user.wait_until_idle()
    user.click(user.actions.continue_runs)
    user.wait_until_idle()
    kept = saved(user, tmp_path / "run.mcmc").runs["adaptive"]
    user.drop(tmp_path / "run.mcmc")
    user.wait_until_idle()
    assert np.array_equal(copied_runs(user)["adaptive"].draws, kept.draws)
    assert "max_evaluations=2000" in QApplication.clipboard().text()


def test_the_window_says_why_it_cannot_sample(launch, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    user = launch()
    user.run()
    user.wait(user.window.error_banner.isVisible)
    assert user.window.error_banner.text.startswith("NUMBA_DISABLE_JIT is set")
