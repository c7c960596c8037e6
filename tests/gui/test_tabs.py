"""What each tab plots."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

import core
from mcmc_gui import theme
from mcmc_gui.plots.plot import Plot
from mcmc_gui.views.live_plots import Histogram
from mcmc_gui.worker.replies import Stage
from mcmc_gui.worker.requests import Tab

LEFT = Qt.MouseButton.LeftButton


def start_example(user, key):
    title = core.EXPERIMENTS[key].title
    next(each for each in user.window.menus.examples.actions() if each.text() == title).trigger()
    user.wait_until_idle()
    assert core.EXPERIMENTS[key].look_for in user.window.hint.text
    return user.window.tabs.currentWidget().page


def test_an_empty_tab_says_how_to_fill_it(user):
    for tab in Tab:
        user.tab(tab)
        labels = user.window.tabs.currentWidget().findChildren(QLabel)
        assert any("press" in each.text().lower() for each in labels if each.isVisible())


def test_two_legs_are_shown_as_one_line_through_the_target(user):
    user.choose("mixture", 2, ["tempering"], evaluations=100_000)
    learn = user.setup.methods.forms["tempering"].editors["learn"]
    assert not learn.isChecked()
    user.tick(learn)
    user.run()
    user.wait_until_idle()
    tab = user.tab(Tab.TEMPERING)
    betas = tab.rungs.curve.yData.tolist()
    assert (betas[0], betas.count(1), betas[-1]) == (0, 1, 0)
    assert len(tab.swaps.bars.opts["height"]) == len(betas) - 1
    assert all(np.abs(np.diff(curve.yData)).max() == 1 for curve in tab.paths.curves)
    assert tab.paths.y_axis.labelText == f"rung ({betas.index(1) + 1} is the target)"
    assert "fixed leg" in tab.summary.text()


def test_the_table_drives_the_plots_and_they_save_as_images(user, tmp_path):
    user.choose("correlated", 6, ["adaptive", "tempering"], evaluations=200_000)
    user.run()
    user.wait_until_idle()
    table = user.window.results.parameters
    sizes = [row.numbers["ESS bulk"] for row in table.table.rows]
    assert sizes == sorted(sizes)
    header = table.horizontalHeader()
    QTest.mouseClick(
        header.viewport(), LEFT, pos=header.rect().topLeft() + QPointF(15, 8).toPoint()
    )
    assert [row.name for row in table.table.rows] == [f"x{n}" for n in range(1, 7)]
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.table.index(5, 0)).center())
    QTest.keySequence(table, "Ctrl+C")
    assert QApplication.clipboard().text().splitlines()[6].startswith("x6\t")

    mixing = user.tab(Tab.MIXING)
    assert mixing.traces.y_axis.labelText == "x6"
    assert len(mixing.traces.curves) == len(mixing.ranks.curves) == 4
    assert np.median(mixing.covariance.image.image) == pytest.approx(0.5, abs=0.15)

    tempering = user.tab(Tab.TEMPERING)
    assert tempering.rungs.curve.yData[[0, -1]].tolist() == [1, 0]
    assert np.abs(np.diff(tempering.paths.curves[0].yData)).max() == 1
    assert "log evidence" in tempering.summary.text()

    plot = user.tab(Tab.LIVE).plots[Histogram]
    QTest.mouseClick(plot, LEFT)
    for suffix in ("png", "svg", "pdf"):
        user.press("Ctrl+I")
        user.name_file(tmp_path / f"plot.{suffix}")
    assert QImage(tmp_path / "plot.png").width() > 1500
    drawing = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert theme.colour_of("adaptive") in drawing
    assert "<image" not in drawing
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")

    theme.apply("dark")
    plot = user.tab(Tab.LIVE).plots[Histogram]
    QTest.mouseClick(plot, LEFT)
    plot.zoom_to(((-1.0, 1.0), (0.1, 0.3)))
    user.press("Ctrl+I")
    user.name_file(tmp_path / "dark.png")
    saved = QImage(tmp_path / "dark.png")
    assert saved.size() == QImage(tmp_path / "plot.png").size()
    assert saved.pixelColor(0, 0).name() == "#ffffff"
    plot = user.tab(Tab.LIVE).plots[Histogram]
    assert np.ravel(plot.zoom) == pytest.approx([-1, 1, 0.1, 0.3])
    assert plot.canvas.backgroundBrush().color().name() == theme.SCHEMES["dark"].background


def test_steering_a_walk_by_hand(user):
    user.choose("normal", 2, ["fixed"], evaluations=10**8, fast=False)
    user.run()
    user.wait_for_steps()
    user.click(user.actions.pause)
    user.wait(lambda: user.app_model.stage is Stage.PAUSED)
    explore = user.tab(Tab.EXPLORE)
    plane, slider = explore.plane, explore.steering.slider
    user.wait(lambda: plane.regions)
    radii = np.hypot(*plane.regions.outlines[1][0].T)
    assert radii == pytest.approx(np.sqrt(-2 * np.log(0.05)), abs=0.05)

    here = user.app_model.frame.moves.position
    user.wait(lambda: slider.isEnabled() and len(plane.outline.xData))
    QTest.keyClick(slider, Qt.Key.Key_Home)  # σ = 0.001
    user.wait(lambda: np.ptp(plane.outline.xData) == pytest.approx(0.004))
    assert user.app_model.frame.selection.run == "by hand"
    assert user.app_model.frame.moves.position == pytest.approx(here, abs=0.01)

    spot = plane.canvas.mapFromScene(plane.box.mapViewToScene(QPointF(2, -1)))
    QTest.mouseClick(plane, LEFT, pos=plane.canvas.mapTo(plane, spot))
    user.wait(lambda: [*plane.position.data[0][["x", "y"]]] == pytest.approx([2, -1], abs=0.05))
    user.click(user.actions.pause)
    user.wait_for_steps(60)
    assert explore.acceptance.curves["by hand"].yData[-1] > 0.9
    QTest.keyClick(slider, Qt.Key.Key_End)
    user.wait(lambda: any(explore.acceptance.curves["by hand"].yData < 0.1))

    QTest.keyClick(explore.lag.slider, Qt.Key.Key_Right)
    user.wait(lambda: explore.lag.heading.text().startswith("Lag 2"))


def test_the_examples_on_monte_carlo_error(user):
    explore = start_example(user, "central-limit")
    assert explore.replicates.heading.text() == "Means of 1,000 chains"
    assert np.trapezoid(explore.replicates.bars.yData, explore.replicates.bars.xData) == (
        pytest.approx(1)
    )
    assert 10 ** explore.means.curve.xData[-1] == pytest.approx(2000)


def test_a_sweep_fills_in_and_is_saved(user, tmp_path):
    user.choose("normal", 30)
    scaling = user.tab(Tab.SCALING)
    user.type(user.window.sweeps.form.editors["dimensions"], "1, 20")
    user.type(user.window.sweeps.form.editors["steps"], "40,000")
    user.click(user.window.sweeps.button)
    user.wait_until_idle()
    peaks = [curve.xData[curve.yData.argmax()] for curve in scaling.esjd_plot.curves]
    assert peaks == pytest.approx([0.44, 0.25], abs=0.1)
    assert scaling.esjd_plot.adaptive_points.data["x"] == pytest.approx([0.234] * 2, abs=0.04)
    user.click(user.actions.save)
    user.name_file(tmp_path / "sweeps.mcmc")
    user.wait_until_idle()
    assert len(core.load(tmp_path / "sweeps.mcmc").sweeps) == 2


@pytest.mark.parametrize("count", [1, 200])
def test_awkward_models_fill_every_plot_in_both_themes(user, write_model, count):
    names = ["<b>θ</b> = 温度 " + "long " * 20, *(f"θ[{n}]" for n in range(1, count))]
    user.drop(
        write_model(
            "return -0.5e6 * float((x - 1e6) @ (x - 1e6))", names, top=f"start = [1e6] * {count}"
        )
    )
    user.click(user.actions.stop)
    user.wait_until_idle()
    user.choose(methods=["adaptive"], evaluations=20_000)
    user.run()
    user.wait_until_idle()
    for choice in user.window.menus.themes.actions()[1:]:
        choice.trigger()
        for tab in (Tab.LIVE, Tab.RESULTS, Tab.MIXING, Tab.EXPLORE):
            page = user.tab(tab)
            plots = [each for each in page.findChildren(Plot) if each.isVisible()]
            blank = [each.title for each in plots if each.placeholder.isVisible()]
            assert blank == ["Replicates"] * (tab is Tab.EXPLORE)
            assert all(page.rect().contains(each.geometry()) for each in plots)
            assert plots[0].canvas.backgroundBrush().color().name() == theme.scheme.background
    assert (user.window.width(), user.window.height()) == (1280, 720)
    assert page.plane.x_axis.label.toPlainText().startswith("<b>θ")
    assert not user.app_model.error_message
