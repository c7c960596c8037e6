"""Teaching mode, zoom, the examples and the mode switch."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import core
from mcmc_gui import theme
from mcmc_gui.controls.placement import first_geometry
from mcmc_gui.plots.legend import run_entries
from mcmc_gui.plots.plot import Plot
from mcmc_gui.state.status_text import format_number
from mcmc_gui.views.live_plots import Acceptance, Histogram
from mcmc_gui.worker.requests import TABS, Mode, Tab

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


@pytest.fixture(autouse=True)
def usual_sizes(qapp):
    yield
    theme.set_sizes(is_teaching=False, zoom=0)


def pixel_at(plot, x, y):
    return plot.canvas.mapTo(plot, plot.canvas.mapFromScene(plot.box.mapViewToScene(QPointF(x, y))))


def thickness(plot, label):
    """Pixels of a run's colour in a column near the end of its curve."""
    curve = plot.curves[label]
    x, image = pixel_at(plot, curve.xData[-3], 0).x(), plot.grab().toImage()
    hue = QColor(curve.opts["pen"].color()).hue()
    column = (image.pixelColor(x, y) for y in range(image.height()))
    inked = [each for each in column if abs(each.hue() - hue) < 8]
    return sum(each.saturationF() for each in inked)


def visible_plots(page):
    return [each for each in page.findChildren(Plot) if each.isVisible()]


def test_every_mode_is_a_click_away_and_fits_a_small_screen(user):
    screen = QRect(0, 0, 1366, 768 - 40)  # less a task bar
    inside = first_geometry(screen)
    assert screen.contains(inside.adjusted(-4, -37, 4, 4))  # with GNOME's title bar
    window = user.window
    for _ in ("usual", "teaching"):
        for mode, button in window.modes.buttons.items():
            user.click(button)
            window.refresh()
            assert window.side_panels[mode].isVisible() or mode is Mode.SAMPLE
            assert user.app_model.mode is mode
            for number, tab in enumerate(TABS[mode], 1):
                user.press(f"Ctrl+{number}")
                assert user.app_model.selection.tab is tab
                window.refresh()
                QApplication.processEvents()
                assert window.minimumSizeHint().boundedTo(inside.size()) == window.minimumSizeHint()
        user.click(window.teaching.toggle)
    user.click(window.modes.buttons[Mode.SAMPLE])
    user.press("Ctrl+1")
    window.refresh()
    QApplication.processEvents()
    assert window.results.isVisible()
    assert window.results.width() > 300  # it was hidden while the modes changed


def test_teaching_is_larger_thicker_and_plainer_and_is_remembered(user, launch):
    user.choose("normal", 30, ["fixed"], evaluations=40_000)
    user.run()
    user.wait_until_idle()
    live = user.tab(Tab.LIVE)
    count, height = len(visible_plots(live)), live.legend.fontMetrics().height()
    thin = thickness(live.plots[Acceptance], "fixed")

    user.press("Ctrl+T")
    live = user.tab(Tab.LIVE)
    QApplication.processEvents()
    assert user.setup.isVisible() is user.window.results.isVisible() is False
    assert len(visible_plots(live)) < count
    assert live.legend.fontMetrics().height() > 1.5 * height
    assert thickness(live.plots[Acceptance], "fixed") > 2 * thin > 0
    run = core.sample(
        core.target("normal", 30),
        user.setup.methods.chosen()["fixed"],
        ess=None,
        max_evaluations=40_000,
        seed=1,
    )
    ess = format_number(run.snapshot().efficiency.ess)
    assert live.traces[0].heading.text() == f"✗ fixed: ESS {ess}"
    user.press("F9")
    assert user.setup.isVisible()
    assert user.setup.fontMetrics().height() == height

    size = QApplication.font().pointSizeF()
    user.press("Ctrl+=")
    assert QApplication.font().pointSizeF() == pytest.approx(size * theme.ZOOM_FACTOR)
    user.press("Ctrl+Q")
    user.answer("Discard")
    user.wait(user.window.isHidden)
    again = launch()
    assert again.window.teaching.toggle.isChecked()
    assert QApplication.font().pointSizeF() > size
    again.press("Ctrl+0")
    assert QApplication.font().pointSizeF() == pytest.approx(size)


def test_plots_zoom_enlarge_and_survive_a_change_of_theme(user):
    user.choose("normal", 3, ["adaptive"], evaluations=8000)
    user.run()
    user.wait_until_idle()
    before = user.tab(Tab.LIVE).traces[0].curves["adaptive"].yData
    for choice in user.window.menus.themes.actions()[:0:-1]:
        choice.trigger()
        trace = user.tab(Tab.LIVE).traces[0]
        QApplication.processEvents()
        assert np.array_equal(trace.curves["adaptive"].yData, before)

    whole = trace.box.viewRange()
    QTest.mousePress(trace, LEFT, pos=pixel_at(trace, 1000, 0))
    QTest.mouseRelease(trace, LEFT, pos=pixel_at(trace, 1200, 0))
    across, up = trace.box.viewRange()
    assert across == pytest.approx([1000, 1200], abs=8)
    assert up == whole[1]
    steps = user.app_model.frame.snapshots["adaptive"].parameter.trace
    shown = trace.curves["adaptive"]
    assert len(shown.xData) > 90
    assert np.array_equal(shown.yData, steps.y[np.isin(steps.x, shown.xData)])
    QTest.keyClick(trace, Key.Key_Right)
    assert trace.box.viewRange()[0] == pytest.approx([1040, 1240], abs=10)
    user.click(trace.unzoom_button)
    assert trace.box.viewRange() == whole
    QTest.keyClick(trace, Key.Key_Plus)
    assert np.ptp(trace.box.viewRange()[0]) == pytest.approx(np.ptp(whole[0]) / 2)
    user.app_model.select(parameter="x2")
    user.wait_until_idle()
    assert trace.zoom is None

    for tab in (Tab.LIVE, Tab.RESULTS, Tab.MIXING, Tab.EXPLORE):
        page = user.tab(tab)
        QApplication.processEvents()
        for plot in visible_plots(page):
            place, parent = plot.geometry(), plot.parent()
            plot.setFocus()
            user.press("Return")
            user.wait(lambda plot=plot, page=page: plot.width() > 0.9 * page.width())
            assert plot.height() > 0.8 * page.height()
            user.press("Esc")
            user.wait(lambda plot=plot, place=place: plot.geometry() == place)
            assert plot.isVisible()
            assert plot.parent() is parent


def run_example(user, key):
    title = core.EXPERIMENTS[key].title
    next(each for each in user.window.menus.examples.actions() if each.text() == title).trigger()
    user.app_model.speed.choose(None)
    user.wait_until_idle()
    assert core.EXPERIMENTS[key].why in user.window.hint.text
    return user.window.tabs.currentWidget().page


def test_two_walks_have_their_own_colours_and_run_repeats_both(user):
    user.click(user.window.modes.buttons[Mode.CHAINS])
    curves = run_example(user, "small-step").plots[Acceptance].curves
    assert list(curves) == ["fixed σ=0.071", "fixed σ=0.45"]
    colours = [curve.opts["pen"].color().name() for curve in curves.values()]
    assert colours[0] != colours[1]
    headers = map(user.window.results.comparison.horizontalHeaderItem, (0, 1))
    assert [each.foreground().color().name() for each in headers] == colours
    assert list(user.setup.chosen().methods) == list(curves)
    user.type(user.setup.methods.forms["fixed"].editors["scale"], 2)
    assert user.setup.chosen().methods == {"fixed": core.Fixed(2.0)}


def test_the_carpet_shows_a_good_rate_for_a_walk_that_is_stuck(user):
    live = run_example(user, "carpet")
    entries = run_entries(user.app_model.frame)
    assert len({entry.colour for entry in entries.values()}) == 2

    def left_mode(label):
        curve = live.plots[Histogram].curves[label]
        is_left = curve.xData < -6
        return np.trapezoid(curve.yData[is_left], curve.xData[is_left])

    assert live.plots[Acceptance].curves["adaptive"].yData[-1] == pytest.approx(0.234, abs=0.03)
    assert left_mode("tempering") == pytest.approx(0.5, abs=0.05)
    assert np.ptp(live.traces[0].curves["adaptive"].yData[-100:]) < 12  # one mode
    assert np.ptp(live.traces[1].curves["tempering"].yData) > 24
