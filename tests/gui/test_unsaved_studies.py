"""The window asks before it drops a sweep or replicates."""

from PySide6.QtWidgets import QMessageBox

import core
from mcmc_gui.worker.requests import Tab


def test_a_sweep_is_not_dropped_unasked(user, tmp_path):
    user.choose("normal", 2)
    user.tab(Tab.SCALING)
    user.type(user.window.sweeps.form.editors["steps"], "4000")
    user.click(user.window.sweeps.button)
    user.wait_until_idle()
    assert user.window.isWindowModified()
    user.click(user.window.sweeps.button)
    assert "sweeps are not saved" in user.dialog(QMessageBox).text()
    user.answer("Cancel")
    assert not user.window.close()
    user.answer("Save")
    user.name_file(tmp_path / "kept.mcmc")
    user.wait(user.window.isHidden)
    assert len(core.load(tmp_path / "kept.mcmc").sweeps) == 1


def test_replicates_of_a_saved_run_are_not_dropped_unasked(user, tmp_path):
    core.sample("normal", "fixed", draws=100, seed=1).save(tmp_path / "run.mcmc")
    user.app_model.hint = "Words about an earlier example."
    user.drop(tmp_path / "run.mcmc")
    user.wait_until_idle()
    assert not user.app_model.hint
    button = user.tab(Tab.EXPLORE).replicates.button
    user.click(button)
    user.wait_until_idle()
    for act in (button, user.actions.run):
        user.click(act)
        assert "These replicates are not saved" in user.dialog(QMessageBox).text()
        user.answer("Cancel")
    assert user.app_model.frame.replicate_means.count == 1000
