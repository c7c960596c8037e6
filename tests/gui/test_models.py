"""The user's own model, at its worst too."""

from PySide6.QtGui import QDesktopServices

from mcmc_gui.worker.replies import Stage
from mcmc_gui.worker.requests import Tab

# A model that misbehaves once the file beside it exists.
FAULTY = "if os.path.exists('spoil'):\n    {}\nreturn -0.5 * float(x @ x)"


def start_slowly(user, path):
    user.drop(path)
    user.click(user.actions.stop)
    user.wait_until_idle()
    user.choose(methods=["adaptive"], evaluations=10**8, fast=False)
    user.run()
    user.wait_for_steps()


def rows(user):
    return {row.name: row.numbers for row in user.window.results.parameters.table.rows}


def test_open_fail_edit_and_run_again(user, write_model):
    user.click(user.setup.target.open)
    user.name_file(write_model("return -sigmaa * x[0] ** 2"))
    user.wait(user.window.error_banner.isVisible)
    assert 'model.py", line 5' in user.window.error_banner.text
    assert "NameError" in user.window.error_banner.text

    user.choose(methods=["fixed"])
    for _ in range(2):  # with one seed, in the very same words
        user.run()
        user.wait_until_idle()
        assert "NameError" in user.window.error_banner.text

    write_model("return (")
    user.wait(lambda: "has changed" in user.window.hint.text)
    user.run()
    user.wait(lambda: "SyntaxError" in user.window.error_banner.text)

    write_model("return -0.5 * float((x[0] - 3) ** 2 + x[1] ** 2), {'sum': x.sum()}")
    user.choose(methods=["auto"], evaluations=8000)
    user.run()
    user.wait_until_idle()
    assert user.window.error_banner.isHidden()
    for name in ("a", "sum"):
        assert abs(rows(user)[name]["mean"] - 3) < 4 * rows(user)[name]["mcse"] < 0.3
    assert "accepted" in user.tab(Tab.LIVE).moves.text()
    assert not user.tab(Tab.EXPLORE).plane.regions.is_exact


def test_a_new_model_opens_in_the_editor_and_runs_as_it_is(user, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: not opened.append(url))
    user.press("Ctrl+N")
    user.name_file(tmp_path / "line")
    assert [url.toLocalFile() for url in opened] == [(tmp_path / "line.py").as_posix()]
    user.type(user.setup.advanced.editors["seed"], 1)
    user.run()
    user.wait_until_idle()
    assert "✓ auto" in user.window.results.verdicts.toPlainText()
    assert 1.9 < rows(user)["slope"]["mean"] < 2.1


def test_stop_frees_a_hanging_model_and_names_its_line(user, write_model):
    path = write_model(FAULTY.format("open('hung', 'w').close(); time.sleep(10**6)"))
    start_slowly(user, path)
    path.with_name("spoil").touch()
    user.wait(path.with_name("hung").exists)
    user.click(user.actions.stop)
    user.wait(user.window.error_banner.isVisible)
    user.wait_until_idle()
    assert 'model.py", line 6' in user.window.error_banner.text
    drawn = user.steps()["adaptive"]
    assert drawn >= 20

    path.with_name("spoil").unlink()
    user.click(user.actions.continue_runs)
    user.wait_for_steps(drawn + 10)


def test_stop_ends_a_model_that_holds_the_interpreter(user, write_model, monkeypatch):
    hold = "open('hung', 'w').close(); ctypes.PyDLL(None).sleep(10**6)"
    path = write_model(FAULTY.format(hold), top="import ctypes")
    start_slowly(user, path)
    path.with_name("spoil").touch()
    user.wait(path.with_name("hung").exists)
    monkeypatch.setattr("mcmc_gui.state.worker_client.UNRESPONSIVE_SECONDS", 0.3)
    user.click(user.actions.stop)
    user.wait(lambda: "did not answer" in user.window.error_banner.text)
    user.wait_until_idle()
    assert user.actions.run.isEnabled()


def test_stop_ends_a_model_that_hangs_as_it_loads(user, write_model):
    path = write_model(top="open('hung', 'w').close(); time.sleep(10**6)")
    user.drop(path)
    user.wait(path.with_name("hung").exists)
    user.click(user.actions.stop)
    user.wait(lambda: "loading" in user.window.error_banner.text)
    assert user.app_model.stage is Stage.EMPTY


def test_a_crash_leaves_the_window_and_the_last_checkpoint(user, write_model):
    path = write_model(FAULTY.format("ctypes.string_at(0)"), top="import ctypes")
    start_slowly(user, path)
    user.wait_for_checkpoint()
    path.with_name("spoil").touch()
    user.wait(user.window.error_banner.isVisible)
    user.wait_until_idle()
    assert "Segmentation fault" in user.window.error_banner.text
    assert "model.py, line 6" in user.window.error_banner.text
    assert user.steps()["adaptive"] > 0
    assert user.window.isWindowModified()
