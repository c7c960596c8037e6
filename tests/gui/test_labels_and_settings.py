"""Labels, axes, the acceptance band, Help, and the settings that a session brings."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QLineEdit, QMessageBox

import core
from mcmc_gui.plots.axis import Axis
from mcmc_gui.plots.legend import SOLID, LegendEntry
from mcmc_gui.state.status_text import counted
from mcmc_gui.views.live import MoveMix
from mcmc_gui.views.live_plots import Acceptance, Histogram
from mcmc_gui.views.manual import Manual
from mcmc_gui.worker.requests import Tab, TargetSpec


def labels(axis, low, high, pixels=300):
    axis.update_offset((low, high))
    [(step, values)] = axis.tickValues(low, high, pixels)
    return axis.tickStrings(values, 1, step)


@pytest.mark.parametrize("side", ["left", "bottom"])
def test_an_axis_labels_its_ticks_in_one_style(qapp, side):
    axis = Axis(side, "", logarithmic=False)
    found = labels(axis, -5516, -5504, 150)
    assert "−5510" in found
    assert not any("k" in each for each in found)
    assert "100k" in labels(axis, 0, 100_000)
    assert len(labels(axis, -4.5, 4.5, 40)) > 1
    assert len(labels(Axis(side, "", logarithmic=True), 0.35, 0.45)) > 1


def test_an_integer_has_whole_ticks(user, write_model):
    top = "integer = ['k']\nbounds = {'k': (0, 2)}"
    user.drop(write_model("return -0.5 * float(x @ x)", ("k", "b"), top))
    user.wait_until_idle()
    live = user.tab(Tab.LIVE)
    axes = [live.traces[0].y_axis, live.plots[Histogram].x_axis]
    axes += [user.tab(Tab.MIXING).traces.y_axis, user.tab(Tab.EXPLORE).lag.x_axis]
    for axis in axes:
        assert labels(axis, 0, 2) == ["0", "1", "2"]
    assert not live.plots[Acceptance].band.isVisible()  # the run is of auto
    assert "0.234" not in live.legend.text()
    user.app_model.select(parameter="b")
    assert "0.5" in labels(user.tab(Tab.LIVE).traces[0].y_axis, 0, 2, 130)


def test_the_band_loses_less_than_a_tenth():
    curve = core.limit_curve()
    assert np.interp(core.scaling_law().good_rates, curve.x, curve.y).min() > 0.9 * curve.y.max()


def test_a_move_has_no_rate_until_it_is_tried(qtbot):
    finished = core.sample(core.target("normal", 2), seed=1).snapshot()
    moves = finished.findings["moves"]
    assert max(move["tried"] for move in moves.values()) > 10
    untried = {k: move | {"acceptance_rate": 0.5, "tried": 0} for k, move in moves.items()}
    qtbot.addWidget(line := MoveMix())

    def text(steps, moves):
        status = replace(finished.status, steps=steps)
        snapshot = replace(finished, status=status, findings={"moves": moves})
        line.draw({"auto": snapshot}, {"auto": LegendEntry("green", SOLID, "auto")})
        return line.text()

    assert text(0, untried) == ""
    assert "accepted" not in text(1, untried)
    most_tried = max(moves.values(), key=lambda move: move["tried"])
    assert f"({most_tried['acceptance_rate']:.0%} accepted)" in text(100, moves)
    assert text(100, moves) == text(101, untried)  # a new round


def test_one_of_a_thing_is_singular():
    assert [counted(n, "round trip") for n in (1, 1200)] == ["1 round trip", "1,200 round trips"]


def test_an_empty_box_says_what_it_stands_for(user):
    assert all(each.placeholderText() != "not set" for each in user.setup.findChildren(QLineEdit))
    chains = user.setup.advanced.editors["chains"]
    user.type(chains, "")
    assert chains.placeholderText() == str(user.setup.chosen().plan["chains"]) == "4"


def test_a_session_brings_its_settings_and_run_repeats_it(user, tmp_path):
    target = core.target("correlated", 3, rho=0.8)
    walk = core.Fixed(0.123456789, np.diag([1.0, 2.0, 3.0]))
    starts = [[0.1234567891, 0, 0], [1, 1, 1]]
    run = core.sample(target, walk, chains=2, draws=300, start=starts)
    run.save(tmp_path / "walk.mcmc")
    user.drop(tmp_path / "walk.mcmc")
    user.wait_until_idle()
    assert user.setup.target.chosen() == TargetSpec.of(run)
    assert user.setup.advanced.editors["seed"].isVisible()
    assert "covariance" in user.setup.methods.note.text()
    user.run()
    user.wait_until_idle()
    [snapshot] = user.app_model.frame.snapshots.values()
    assert np.array_equal(snapshot.parameter.trace.y, run.snapshot().parameter.trace.y)


def test_recovered_runs_bring_their_settings(user, launch):
    user.choose("banana", 4, ["adaptive"], evaluations=3000)
    user.run()
    user.wait_until_idle()
    expected = user.setup.chosen()
    user.window.shut_down()
    again = launch()
    again.window.open_initial([])
    again.answer("Recover")
    again.wait_until_idle()
    assert again.setup.chosen() == expected


def test_a_session_without_its_target_runs_no_other(user, tmp_path):
    run = core.sample(lambda x: -0.5 * float(x @ x), "fixed", start=[0.0], draws=50, seed=1)
    run.save(tmp_path / "bare.mcmc")
    user.drop(tmp_path / "bare.mcmc")
    user.wait_until_idle()
    user.click(user.actions.run)
    assert "bare function" in user.app_model.error_message


def test_help_has_a_manual_and_an_about_box(user):
    user.window.menus.manual.trigger()
    manual = user.dialog(Manual)
    assert manual.text.toPlainText().startswith("The window")
    manual.text.anchorClicked.emit(QUrl("scaling.md#replicates"))
    assert manual.text.textCursor().block().text() == "Replicates"
    user.type(manual.search, "Teaching mode")
    assert manual.text.textCursor().selectedText().lower() == "teaching mode"
    manual.close()
    user.window.menus.about.trigger()
    assert "MIT" in user.dialog(QMessageBox).text()
    user.answer("OK")
