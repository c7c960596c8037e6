"""A real window with a real worker process, driven as a user would drive it."""

import os
import warnings
from pathlib import Path

import psutil
import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox, QStyle
from PySide6.QtWidgets import QStyleOptionButton as ButtonOption

import core
from mcmc_gui.state.app_model import RUNS_AND_REPLICATES
from mcmc_gui.state.preferences import Preferences
from mcmc_gui.window import Window

# The first run on a machine compiles the sampler.
TIMEOUT_MILLISECONDS = 150_000
LEFT = Qt.MouseButton.LeftButton


class User:
    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.window = Window(Preferences.load())
        self.app_model, self.actions, self.setup = (
            self.window.app_model,
            self.window.app_actions,
            self.window.setup,
        )
        self.window.resize(1280, 720)
        self.window.show()
        qtbot.waitExposed(self.window)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MILLISECONDS)

    def wait_until_idle(self):
        """Until the runs have ended and all that was asked for is on the screen."""

        def is_settled():
            self.window.refresh()  # drawing may ask for more
            return self.app_model.is_up_to_date

        self.wait(is_settled)

    def click(self, thing):
        if isinstance(thing, QAction):
            thing = self.window.toolbar.widgetForAction(thing)
        self.wait(thing.isEnabled)
        assert thing.isVisible()
        QTest.mouseClick(thing, LEFT)

    def tick(self, box, is_wanted=True):
        if box.isChecked() != is_wanted:
            option = ButtonOption()
            option.initFrom(box)
            mark = box.style().subElementRect(QStyle.SubElement.SE_CheckBoxIndicator, option, box)
            QTest.mouseClick(box, LEFT, pos=mark.center())

    def type(self, editor, text):
        editor.selectAll()
        QTest.keyClick(editor, Qt.Key.Key_Delete)
        QTest.keyClicks(editor, str(text))

    def press(self, keys):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        QTest.keySequence(self.window.focusWidget() or self.window, keys)

    def choose(self, target=None, dim=None, methods=None, evaluations=4000, fast=True):
        """Fill in the left-hand column, always with one seed."""
        setup = self.setup
        if target:
            setup.target.choice.setCurrentText(target)
            self.type(setup.target.dimension.editors["dimension"], dim)
        for name, box in setup.methods.checkboxes.items() if methods is not None else []:
            self.tick(box, name in methods)
        self.type(setup.plan.editors["ess"], "")
        self.type(setup.plan.editors["max_evaluations"], evaluations)
        if not setup.more.isChecked():
            self.click(setup.more)
        self.type(setup.advanced.editors["seed"], 1)
        self.tick(self.window.toolbar.speed.ramp, not fast)

    def run(self):
        self.click(self.actions.run)
        if self.app_model.unsaved & RUNS_AND_REPLICATES and not self.app_model.task:
            self.answer("Discard")
        self.wait(lambda: not self.app_model.task)

    def steps(self):
        return {
            label: snapshot.status.steps
            for label, snapshot in self.app_model.frame.snapshots.items()
        }

    def wait_for_steps(self, minimum=20):
        self.wait(lambda: min(self.steps().values(), default=0) >= minimum)

    def wait_for_checkpoint(self):
        def is_written():
            runs = [
                run
                for file in self.app_model.autosave.files
                for run in core.load(file).runs.values()
            ]
            return any(run.draws.size for run in runs)

        self.wait(is_written)

    def tab(self, tab):
        bar = self.window.tabs.tabBar()
        QTest.mouseClick(
            bar, LEFT, pos=bar.tabRect(list(self.window.tabs.pages).index(tab)).center()
        )
        self.wait(
            lambda: self.app_model.frame.selection.tab is tab or not self.app_model.frame.runs
        )
        if not self.app_model.live:
            self.wait_until_idle()
        return self.window.tabs.pages[tab].page

    def dialog(self, kind):
        def found():
            return [each for each in self.window.findChildren(kind) if each.isVisible()]

        self.wait(found)
        return found()[0]

    def answer(self, words):
        buttons = self.dialog(QMessageBox).buttons()
        self.click(next(each for each in buttons if each.text().replace("&", "") == words))

    def name_file(self, path):
        editor = self.dialog(QFileDialog).findChild(QLineEdit)
        editor.setText(str(path))
        QTest.keyClick(editor, Qt.Key.Key_Return)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        rest = Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
        with warnings.catch_warnings(action="ignore"):  # only newer Qt takes a QPointF
            QApplication.sendEvent(self.window, QDragEnterEvent(QPoint(400, 300), *rest))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(400, 300), *rest))

    def close(self):
        self.window.shut_down()
        self.window.deleteLater()


def _workers():
    living = (each for each in psutil.Process().children() if each.status() != "zombie")
    return [each for each in living if "spawn_main" in " ".join(each.cmdline())]


@pytest.fixture
def launch(qtbot, tmp_path, monkeypatch):
    """Opens windows with their own settings folders, and fails on a leaked widget or worker."""
    for folder in ("user_config_path", "user_state_path"):
        monkeypatch.setattr(f"platformdirs.{folder}", lambda name, at=tmp_path / folder: at)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    users, other_workers = [], _workers()

    def open_one():
        users.append(User(qtbot))
        return users[-1]

    yield open_one
    for user in users:
        user.close()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [each for each in QApplication.topLevelWidgets() if each.isVisible()]
    assert not [each for each in QApplication.topLevelWidgets() if isinstance(each, Window)]
    assert not set(_workers()) - set(other_workers)


@pytest.fixture
def user(launch):
    return launch()


@pytest.fixture
def write_model(tmp_path):
    def write(body="return -0.5 * float(x @ x)", names=("a", "b"), top="") -> Path:
        """The body begins on line 5."""
        lines = "\n".join(f"    {line}" for line in body.splitlines())
        path = tmp_path / "model.py"
        source = f"import os, time\n{top}\nnames = {list(names)!r}\ndef log_density(x):\n{lines}\n"
        path.write_text(source, encoding="utf-8")
        return path

    return write
