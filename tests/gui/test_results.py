"""The Results tab, and saving figures and sessions."""

import re

import numpy as np
import pytest
from matplotlib.image import imread
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QLineEdit

import core
from mcmc_gui.worker.requests import Tab

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key
MODEL = r"""
import numpy as np
names = ["mu", "tau", "k", "=z"]
shapes, integer = {"=z": 10}, ["k"]
bounds = {"tau": (0, None), "k": (0, 2)}
labels = {"mu": r"\mu"}
def log_density(x):
    return -0.5 * x[0] ** 2 - x[1] - x[2] - 0.5 * float(np.sum((x[3:] - np.arange(10)) ** 2))
"""
ELEMENTS = [f"=z[{index}]" for index in range(10)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "model.py"
    path.write_text(MODEL, encoding="utf-8")
    return core.sample(path, "adaptive", seed=1, warmup=1500, draws=500)


def show(user, run, folder):
    run.save(folder / "study.mcmc")
    user.drop(folder / "study.mcmc")
    user.wait_until_idle()
    assert user.app_model.selection.tab is Tab.RESULTS
    return user.tab(Tab.RESULTS)


def column(tab, heading):
    model = tab.table.table
    place = model.headings.index(heading)
    return [model.index(row, place).data() for row in range(model.rowCount())]


def names(tab):
    return [name.strip() for name in column(tab, "name")]


def click_line(tab, name, x):
    row = tab.table.visualRect(tab.table.table.index(names(tab).index(name), 0))
    QTest.mouseClick(tab.table.viewport(), LEFT, pos=QPoint(x, row.center().y()))


def choose_interval(user, tab, level):
    user.type(tab.level.lineEdit(), level)
    QTest.keyClick(tab.level, Key.Key_Return)
    QTest.keyClick(tab.kind, Key.Key_End)
    user.wait_until_idle()


def offered_name(user):
    return user.dialog(QFileDialog).findChild(QLineEdit)


def test_the_numbers_on_screen_are_those_of_the_run(user, run, tmp_path):
    tab = show(user, run, tmp_path)
    assert not user.window.results.isVisible(), "the table would show twice"
    assert "Do not trust these draws: 4 chains of 500" in tab.verdict.toPlainText()
    assert core.for_window(run.verdict.reasons[0]) in tab.verdict.toPlainText()
    assert names(tab) == ["mu", "tau", "k", "▸ =z (10)"]
    assert column(tab, "R-hat")[3] == f"{max(row.rhat for row in run.summary()['=z']):.3f}"
    probability = float(re.search(r"of k\s+0: ([\d.]+)", tab.findings.toPlainText())[1])
    assert probability == pytest.approx(np.mean(run["k"] == 0), abs=0.001)

    def assert_shows(level, kind):
        for row, name in enumerate(["mu", "tau", "k"]):
            shown = [float(column(tab, key)[row]) for key in ("median", "lower", "upper")]
            expected = np.median(run[name]), *run.interval(name, level, kind)
            assert shown == pytest.approx(expected, abs=run[name].std() / 20)

    assert_shows(0.9, "equal")
    choose_interval(user, tab, "73")
    assert_shows(0.73, "hpd")
    choose_interval(user, tab, "150%")
    assert "between 0% and 100%" in user.window.error_banner.text
    assert tab.level.currentText() == "73%"

    tab.copy.menu().actions()[0].trigger()
    headings, *lines = (each.split("\t") for each in QApplication.clipboard().text().splitlines())
    assert headings[:4] == ["name", "median", "lower (73% HPD)", "upper (73% HPD)"]
    assert [line[0] for line in lines[3:]] == [f"'{name}" for name in ELEMENTS]
    assert tuple(map(float, lines[1][2:4])) == run.interval("tau", 0.73, "hpd")
    tab.copy.menu().actions()[1].trigger()
    user.wait_until_idle()
    latex, cells = QApplication.clipboard().text(), (column(tab, h)[0] for h in ("lower", "upper"))
    assert latex.startswith("% Not OK")
    assert r"73\% HPD" in latex
    assert r"$\mu$ & ${}$ & [${}$, ${}$]".format(column(tab, "median")[0], *cells) in latex


def test_search_sorting_and_ticks_choose_what_is_plotted(user, run, tmp_path):
    tab = show(user, run, tmp_path)
    assert tab.corner.shown[0].names == ["mu", "tau", "k", "=z[0]"]
    click_line(tab, "▸ =z (10)", 60)
    assert names(tab)[4:] == ELEMENTS
    click_line(tab, "=z[7]", 10)
    user.type(tab.search, "TA nothing")
    assert names(tab) == ["tau"]
    click_line(tab, "tau", 60)
    QTest.keyClick(tab.table, Key.Key_Space)
    user.wait_until_idle()
    assert tab.corner.shown[0].names == ["tau", "=z[7]"]

    user.window.menus.themes.actions()[2].trigger()
    user.wait_until_idle()
    tab = user.tab(Tab.RESULTS)
    assert (tab.search.text(), tab.corner.shown[0].names) == ("TA nothing", ["tau", "=z[7]"])

    user.click(tab.untick)
    user.type(tab.search, "z")
    header = tab.table.horizontalHeader()
    for _ in range(2):
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(1) + 15, 8))
    ranked = sorted(ELEMENTS, key=lambda name: -np.median(run[name]))
    assert names(tab)[1:] == ranked
    tab.plots.setCurrentIndex(1)
    ((low, high),) = set(tab.forest.limits)
    ends = low + (high - low) * tab.forest.bars.xData.reshape(-1, 3)[:, :2]
    assert ends == pytest.approx(np.array([run.interval(name) for name in ranked]))
    user.type(tab.search, "absent")
    assert tab.forest.placeholder.isVisible()


def test_a_saved_figure_is_that_of_run_plot_in_any_theme(user, run, tmp_path):
    user.window.menus.themes.actions()[2].trigger()
    tab = show(user, run, tmp_path)
    user.click(user.window.tabs.save_figure)
    QTest.keyClick(offered_name(user), Key.Key_Return)
    user.wait_until_idle()
    assert b"MediaBox [ 0 0 504 504 ]" in (tmp_path / "study-corner.pdf").read_bytes()

    user.window.figures.widths.actions()[-1].trigger()
    dialog = user.dialog(QInputDialog)
    dialog.setDoubleValue(101.6)
    QTest.keyClick(dialog, Key.Key_Return)
    tab.plots.setCurrentIndex(1)
    choose_interval(user, tab, "0.5")
    user.press("Ctrl+I")
    user.name_file(tmp_path / "forest.png")
    user.wait_until_idle()
    core.save_figure(run.plot("forest", width=4, level=0.5, interval="hpd"), tmp_path / "own.png")
    assert np.array_equal(imread(tmp_path / "forest.png"), imread(tmp_path / "own.png"))

    user.press("Ctrl+I")
    user.name_file(tmp_path / "forest.doc")
    user.wait_until_idle()
    assert ".pdf" in user.window.error_banner.text


def test_an_open_session_is_saved_in_place_unless_that_would_lose_runs(user, run, tmp_path):
    show(user, run, tmp_path)
    user.click(user.actions.pin)
    user.wait_until_idle()
    user.press("Ctrl+S")
    user.wait_until_idle()
    assert list(core.load(tmp_path / "study.mcmc").runs) == ["adaptive #1"]
    user.press("Ctrl+E")
    assert offered_name(user).text() == "study-results.nc"
    user.dialog(QFileDialog).reject()

    user.app_model.restart("")  # only runs with a checkpoint come back
    user.wait_until_idle()
    user.press("Ctrl+S")
    assert offered_name(user).text() == "model.mcmc"
    user.dialog(QFileDialog).reject()


def test_a_model_lands_on_results_and_a_built_in_stays_on_live(user, write_model):
    user.choose("normal", 2, ["adaptive"])
    user.run()
    user.wait_until_idle()
    assert user.app_model.selection.tab is Tab.LIVE
    user.drop(write_model())
    user.answer("Discard")
    user.wait(lambda: user.app_model.selection.tab is Tab.RESULTS)
    tab = user.tab(Tab.RESULTS)
    assert "4 chains of" in tab.verdict.toPlainText()
    assert "Log evidence" not in tab.findings.toPlainText(), "the model has no priors"


def test_modes_with_their_weights_and_the_evidence(user, tmp_path):
    run = core.sample(core.target("mixture", 2), seed=1)
    tab = show(user, run, tmp_path)
    assert tab.verdict.toPlainText().startswith("✓ These draws pass every check")
    text = tab.findings.toPlainText()
    value, error = map(float, re.search(r"Log evidence (\S+) ± (\S+)", text).groups())
    found = run.log_evidence
    assert (value, error) == pytest.approx((found.value, found.error), abs=error / 20)
    for number, mode in enumerate(run.findings["modes"], 1):
        assert f"{number}\n{mode['weight']:.3f}\n{mode['centre']['x1']:.4g}" in text


def test_weighted_chains_have_weighted_intervals(user, tmp_path):
    draws = np.random.default_rng(1).normal(size=4000)
    table = np.column_stack([draws, np.full(4000, 7), draws])  # these weights move mu to 1
    np.savetxt(tmp_path / "w.csv", table, delimiter=",", header="mu,fixed,logwt", comments="")
    user.app_model.open_chains([tmp_path / "w.csv"])
    user.wait_until_idle()
    tab = user.tab(Tab.RESULTS)
    choose_interval(user, tab, "68%")
    ends = [float(column(tab, key)[0]) for key in ("lower", "upper")]
    expected = core.read_chains(tmp_path / "w.csv").interval("mu", 0.68, "hpd")
    assert ends == pytest.approx(expected, abs=0.05)
    assert ends == pytest.approx([0, 2], abs=0.25)
    assert (column(tab, "median")[1], column(tab, "sd")[1]) == ("7", "constant")
    assert tab.corner.shown[0].names == ["mu"]


def test_interim_results_while_running_cannot_be_saved_as_a_figure(user, tmp_path):
    user.choose("normal", 3, ["fixed"], evaluations=10**9)
    user.run()
    user.wait_for_steps(2000)
    tab = user.tab(Tab.RESULTS)
    user.wait(lambda: tab.corner.shown)
    assert "may change" in tab.verdict.toPlainText()
    assert names(tab) == tab.corner.shown[0].names == ["x1", "x2", "x3"]
    user.press("Ctrl+I")
    user.name_file(tmp_path / "early.pdf")
    user.wait(lambda: "press Stop" in user.window.error_banner.text)
    assert not (tmp_path / "early.pdf").exists()


def test_one_labelling_separates_parameters_that_trade_places(user, tmp_path):
    def log_density(x):
        return -0.5 * float(np.sum((np.sort(x) - [-4, 4]) ** 2))

    run = core.sample(core.Target(log_density, ["a", "b"]), seed=1)
    tab = show(user, run, tmp_path)
    assert min(map(float, column(tab, "sd"))) > 3
    user.tick(tab.relabelled)
    user.wait_until_idle()
    lows = np.quantile(run.relabelled, 0.05, axis=(0, 1))
    assert [*map(float, column(tab, "lower"))] == pytest.approx(lows, abs=0.05)
    assert np.ptp(tab.corner.shown[0].histograms[0].x) < 9
    assert tab.figure.keywords == {"relabelled": True}
