"""A slow density in the window: the surrogate, and the way up to exact draws."""

import numpy as np

import core
from mcmc_gui.worker.requests import Tab
from tests.gui.test_builtin_runs import copied_runs, saved


def test_approximate_draws_are_called_so_and_can_be_made_exact(user, tmp_path):
    user.choose("correlated", 2, ["surrogate"], evaluations=5000)
    user.run()
    user.wait_until_idle()
    assert "approximate" in user.window.results.verdicts.toPlainText()
    results = user.tab(Tab.RESULTS)
    assert "approximate" in results.verdict.toPlainText()
    assert "press Make exact" in results.findings.toPlainText()

    user.click(user.actions.make_exact)
    user.wait_until_idle()
    assert user.app_model.frame.selection.run == "auto"
    assert "pass every check" in results.verdict.toPlainText()
    assert not user.actions.make_exact.isVisible()
    assert "approximate" not in results.verdict.toPlainText()

    runs, again = saved(user, tmp_path / "both.mcmc").runs, copied_runs(user)
    alone = core.sample("correlated", "surrogate", dim=2, seed=1, ess=None, max_evaluations=5000)
    np.testing.assert_array_equal(runs["surrogate"].draws, alone.draws)
    np.testing.assert_array_equal(runs["auto"].draws, alone.extend(method="auto").draws)
    for label, run in runs.items():
        np.testing.assert_array_equal(again[label].draws, run.draws)


def test_stop_keeps_the_evaluations_though_there_is_no_draw_yet(user, write_model, tmp_path):
    body = "time.sleep(0.2 * os.path.exists('slow'))\nreturn -0.5 * float(x @ x)"
    user.drop(path := write_model(body))
    user.wait_until_idle()
    (tmp_path / "slow").touch()
    user.choose(methods=["surrogate"])
    user.run()
    statuses = lambda: user.app_model.frame.active_statuses  # noqa: E731
    user.wait(lambda: any(s.phase == "learning" and s.evaluations > 2 for s in statuses()))
    user.click(user.actions.stop)
    user.wait_until_idle()
    assert user.app_model.frame.snapshots["surrogate"].status.evaluations > 2
    assert "still climbing" in user.window.results.verdicts.toPlainText()
    for tab in (Tab.RESULTS, Tab.MIXING, Tab.EXPLORE, Tab.LIVE):
        user.tab(tab)
        assert not user.window.error_banner.text

    (tmp_path / "slow").unlink()
    user.click(user.actions.continue_runs)
    user.wait_until_idle()
    run = saved(user, tmp_path / "run.mcmc").runs["surrogate"]
    np.testing.assert_array_equal(run.draws, core.sample(path, "surrogate", seed=1).draws)
