"""Fitting a table in the window: from the drop to the figure, the comparison and the session."""

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

import core
from mcmc_gui.commands.priors_dialog import PriorsDialog
from mcmc_gui.worker.requests import Mode, Tab

TIME, SIGNAL, ERROR = "Time (s)", "Signal (mV)", "Error (mV)"
DECAY = "a * exp(-x / tau)"
WRITTEN = f"`{SIGNAL}` ~ a * exp(-`{TIME}` / tau)"


@pytest.fixture
def table(tmp_path):
    """A decay under a title, with a gap in row 8."""
    t = np.linspace(0, 10, 40)
    y = 5 * np.exp(-t / 2) + np.random.default_rng(1).normal(0, 0.1, 40)
    rows = [f"{at:.4f},{value:.4f},0.1" for at, value in zip(t, y, strict=True)]
    rows[5] = f"{t[5]:.4f},,0.1"
    path = tmp_path / "decay.csv"
    path.write_text("\n".join(["Bench 3", f"{TIME},{SIGNAL},{ERROR}", *rows, ""]), encoding="utf-8")
    return path


class Experimenter:
    def __init__(self, user):
        self.user, self.panel, self.app_model = user, user.window.fitting.panel, user.app_model

    @property
    def tab(self):
        return self.user.window.tabs.pages[Tab.FIT].page

    def drop(self, path):
        self.user.drop(path)
        self.user.wait_until_idle()

    def type(self, editor, text):
        self.user.type(editor, text)
        self.user.wait_until_idle()

    def fit(self, formula=None):
        if formula:
            self.user.type(self.panel.formula, formula)
        self.user.type(self.panel.plan.editors["seed"], 1)
        QTest.keyClick(self.panel.formula, Qt.Key.Key_Return)
        self.user.wait_until_idle()

    def pick(self, box, text):
        box.setCurrentIndex(index := box.findText(text))
        assert index >= 0
        box.activated.emit(index)
        self.user.wait_until_idle()

    def from_menu(self, button, text):
        button.menu().aboutToShow.emit()
        next(each for each in button.menu().actions() if each.text().startswith(text)).trigger()
        self.user.wait_until_idle()

    def saved(self, path):
        self.user.actions.save_as.trigger()
        self.user.name_file(path)
        self.user.wait_until_idle()
        return core.load(path).runs


@pytest.fixture
def me(user):
    return Experimenter(user)


def test_a_new_user_gets_from_launch_to_a_pdf_in_four_actions(me, table, tmp_path):
    user, window = me.user, me.user.window
    window.open_initial([])
    user.wait(lambda: user.app_model.frame.runs and user.app_model.can_start)
    window.activateWindow()

    def accept_the_name():
        dialog = user.dialog(QFileDialog)
        assert dialog.directory().path() == str(tmp_path)
        QTest.keyClick(dialog.findChild(QLineEdit), Qt.Key.Key_Return)

    def type_the_formula_and_enter():
        QTest.keyClicks(window.focusWidget(), DECAY)
        QTest.keyClick(window.focusWidget(), Qt.Key.Key_Return)

    actions = [
        lambda: user.drop(table),
        type_the_formula_and_enter,
        lambda: user.click(window.tabs.save_figure),
        accept_the_name,
    ]
    for act in actions:
        act()
        user.wait_until_idle()
    assert len(actions) <= 8
    [pdf] = tmp_path.glob("*.pdf")
    assert pdf.name == "decay-fit.pdf"
    assert pdf.read_bytes().startswith(b"%PDF")


def test_a_table_shows_its_points_and_a_formula_its_parameters(me, table):
    panel = me.panel
    me.drop(table)
    assert me.app_model.mode is Mode.FIT
    assert [box.currentText() for box in (panel.across, panel.up, panel.error)] == [
        TIME,
        SIGNAL,
        ERROR,
    ]
    assert "above the header in row 2" in panel.about.text()
    assert "1 of 40 rows" in me.tab.caption.text()
    signal = core.read_table(table)[SIGNAL]
    np.testing.assert_array_equal(me.tab.plot.data.getData()[1], signal[~np.isnan(signal)])

    me.type(panel.formula, "a * exp(-x / tau) + [c]")
    assert "round brackets" in panel.problem.text()
    assert [mark.cursor.selectedText() for mark in panel.formula.extraSelections()] == ["["]
    me.type(panel.formula, "a + b * ")
    me.from_menu(panel.insert, TIME)
    assert panel.formula.toPlainText() == f"a + b * `{TIME}`"
    assert not panel.problem.text()

    me.from_menu(panel.common, "Exponential decay")
    assert list(panel.parameters.editors) == ["a", "tau", "c"]
    me.type(panel.parameters.editors["c"]["fixed"], "zero")
    assert "fixed value of c must be a number" in panel.problem.text()
    me.type(panel.parameters.editors["c"]["fixed"], "0")
    me.type(panel.parameters.editors["a"]["prior"], "norm(5, 1)")
    target = core.from_formula(
        f"{WRITTEN} + c", table, ERROR, fixed={"c": 0}, priors={"a": "norm(5, 1)"}
    )
    low, high = core.fit_parameters(target)[1].bounds
    assert [label.text() for label in panel.parameters.priors.values()] == [
        "norm(5, 1)",
        f"assumed: uniform from {low:g} to {high:g}",
        "fixed",
    ]
    np.testing.assert_allclose(me.tab.plot.best.yData, core.fit_view(target).panels[0].curve)

    me.pick(panel.error, "")
    me.pick(panel.family, "Student-t, for data with outliers")
    assert list(panel.parameters.editors) == ["a", "tau", "c", "noise", "dof"]
    me.pick(panel.family, "Poisson, for counts")
    assert "whole count" in panel.problem.text()
    assert not panel.error.isVisible()


def test_the_band_follows_a_run_and_a_stopped_one_is_continued(me, table):
    user = me.user
    me.drop(table)
    me.type(me.panel.formula, DECAY)
    user.type(me.panel.plan.editors["seed"], 1)
    user.tick(user.window.toolbar.speed.ramp)
    user.click(user.actions.run)
    findings, bands = me.tab.findings, set()

    def has_moved():
        if findings.estimates.table.rows:
            bands.add(me.tab.plot.band.yData.tobytes())
        return len(bands) > 1

    user.wait(has_moved)
    assert me.app_model.live
    assert "not over" in findings.verdict.text()
    user.click(user.actions.stop)
    user.wait_until_idle()
    assert "Do not trust" in findings.verdict.text()
    user.tick(user.window.toolbar.speed.ramp, False)
    user.click(user.actions.continue_runs)
    user.wait_until_idle()
    assert "pass every check" in findings.verdict.text()


def test_a_fit_with_too_few_draws_for_estimates_still_gets_its_verdict(me, table, tmp_path):
    """As when it is stopped just after warm-up."""
    run = core.sample(core.from_formula(WRITTEN, table, ERROR), seed=1, draws=3)
    run.save(tmp_path / "short.mcmc")
    me.drop(tmp_path / "short.mcmc")
    me.user.window.tabs.setCurrentWidget(me.user.window.tabs.pages[Tab.FIT])
    me.user.wait_until_idle()
    assert not me.tab.findings.estimates.table.rows
    assert "Do not trust" in me.tab.findings.verdict.text()


def test_two_fits_are_compared_and_get_a_bayes_factor_once_they_have_priors(me, table, tmp_path):
    user = me.user
    me.drop(table)
    me.fit(DECAY)
    run = core.sample(core.from_formula(WRITTEN, table, ERROR), seed=1)
    view, tab = core.fit_view(run), me.tab
    np.testing.assert_array_equal(tab.plot.curve.yData, view.panels[0].curve)
    np.testing.assert_array_equal(tab.plot.band.yData[:300], view.panels[0].band[0])
    np.testing.assert_array_equal(tab.residuals.own.getData()[1], view.residuals)
    assert tab.findings.goodness.text() == str(core.goodness_of_fit(run))
    assert "pass every check" in tab.findings.verdict.text()
    cells = tab.findings.estimates.model()
    name, median, _, *ends = (cells.index(1, column).data() for column in range(5))
    assert name == "tau"
    expected = [np.median(run["tau"]), *run.interval("tau", 0.95)]
    assert [float(text) for text in (median, *ends)] == pytest.approx(expected, abs=5e-4)

    me.fit("a + b * x")
    assert list(me.app_model.frame.fits) == ["fit 1", "fit 2"]
    assert "does not fit" in tab.findings.goodness.text()
    assert "pass every check" in tab.findings.verdict.text()
    np.testing.assert_array_equal(tab.plot.rival.yData, view.panels[0].curve)
    np.testing.assert_array_equal(tab.residuals.rival.getData()[1], view.residuals)
    assert "Set priors for a and b in fit 2; a and tau in fit 1" in tab.findings.comparison.text()

    user.click(tab.findings.set_priors)
    dialog = user.dialog(PriorsDialog)
    boxes = [row for each in dialog.tables.values() for row in each.editors.values()]
    for row, ends in zip(boxes, [(-10, 10), (-5, 5), (0, 20), (10, 0.1)], strict=True):
        assert not dialog.fit.isEnabled()
        user.type(row["lower"], ends[0])
        user.type(row["upper"], ends[1])
    user.click(dialog.fit)
    user.wait(dialog.problem.text)
    assert "tau" in dialog.problem.text()
    assert len(me.app_model.frame.fits) == 2
    user.type(boxes[-1]["upper"], 20)
    user.type(boxes[-1]["lower"], 0.1)
    user.click(dialog.fit)
    user.wait_until_idle()
    runs = me.saved(tmp_path / "fits.mcmc")
    factor = core.log_bayes_factor(runs["fit 4"], runs["fit 3"])
    assert tab.findings.comparison.text().startswith(
        "The data favour fit 4: the Bayes factor of fit 4 over"
    )
    assert f"natural log {factor.value:,.2f} ±" in tab.findings.comparison.text()
    assert not tab.findings.set_priors.isVisible()

    me.pick(me.panel.error, "")
    me.fit("log(y + 1) ~ a + b * x")
    assert not tab.findings.comparison.isVisible()
    me.pick(tab.findings.rival, "fit 4")
    assert "needs the same data" in tab.findings.comparison.text()
    assert not tab.plot.rival.isVisible()
    user.click(tab.remove)
    user.answer("Remove")
    user.wait_until_idle()
    assert list(me.app_model.frame.fits) == list(runs)
    assert me.panel.formula.toPlainText() == DECAY


def test_a_fit_is_recovered_saved_opened_continued_and_copied_with_no_data_file(
    launch, table, tmp_path
):
    first = Experimenter(launch())
    first.drop(table)
    first.type(first.panel.formula, DECAY)
    first.type(first.panel.parameters.editors["tau"]["lower"], 0.5)
    first.fit()
    curve = first.tab.plot.curve.yData
    first.user.window.shut_down()
    table.unlink()

    def is_restored(panel):
        lower = panel.parameters.editors["tau"]["lower"].text()
        shown = panel.formula.toPlainText(), panel.error.currentText(), lower
        return panel.isVisible() and shown == (WRITTEN, ERROR, "0.5")

    me = Experimenter(user := launch())
    user.window.open_initial([])
    user.answer("Recover")
    user.wait_until_idle()
    assert is_restored(me.panel)
    np.testing.assert_array_equal(me.tab.plot.curve.yData, curve)
    before = me.saved(tmp_path / "fit.mcmc")["fit 1"]
    me.type(me.panel.formula, "a + b * x")
    me.drop(tmp_path / "fit.mcmc")
    assert is_restored(me.panel)

    me.fit("a * exp(-x / tau) + c")
    me.pick(user.window.tabs.run, "fit 1")
    assert is_restored(me.panel)
    user.click(user.actions.continue_runs)
    user.wait_until_idle()
    user.click(user.actions.save)
    user.wait_until_idle()
    runs = core.load(tmp_path / "fit.mcmc").runs
    assert runs["fit 1"].evaluations > before.evaluations
    assert runs["fit 2"].record.plan["ess"] == before.record.plan["ess"]
    user.actions.script.trigger()
    user.wait_until_idle()
    exec(QApplication.clipboard().text(), repeated := {})
    for label, run in runs.items():
        np.testing.assert_array_equal(repeated["runs"][label].draws, run.draws)


def test_the_mode_and_the_file_decide_between_data_and_chains(me, table, tmp_path):
    user, reading = me.user, me.user.window.open_run.reading
    draws = np.random.default_rng(0).normal(size=(300, 3))
    for name, header in (("plain", "a,b,c"), ("sampled", "a,b,lp__")):
        np.savetxt(tmp_path / f"{name}.csv", draws, delimiter=",", header=header, comments="")
    me.drop(tmp_path / "plain.csv")
    assert me.app_model.mode is Mode.CHAINS
    user.click(reading.other)
    user.wait_until_idle()
    assert me.app_model.mode is Mode.FIT
    np.testing.assert_allclose(me.tab.plot.data.getData()[1], draws[:, 1])
    me.drop(tmp_path / "plain.csv")
    assert me.app_model.mode is Mode.FIT
    user.click(reading.other)
    user.wait_until_idle()
    assert me.app_model.frame.runs[me.app_model.frame.selection.run].names == ["a", "b", "c"]

    user.click(user.window.modes.buttons[Mode.FIT])
    me.drop(tmp_path / "sampled.csv")
    assert me.app_model.mode is Mode.CHAINS
    me.drop(table)  # which is no chain, so the offer must outlast the error
    assert me.app_model.error_message
    user.click(reading.other)
    user.wait_until_idle()
    assert me.panel.up.currentText() == SIGNAL


def test_a_workbook_offers_its_sheets(me, tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "notes"
    for name, slope in (("cold", 2), ("warm", 3)):
        sheet = book.create_sheet(name)
        for row in [("volts", "amps"), *((at, slope * at) for at in range(6))]:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    me.drop(tmp_path / "book.xlsx")
    assert me.panel.sheet.currentText() == "cold"
    me.pick(me.panel.sheet, "warm")
    np.testing.assert_array_equal(me.tab.plot.data.getData()[1], 3 * np.arange(6))
    me.pick(me.panel.sheet, "notes")
    assert "no rows of numbers" in me.app_model.error_message
    assert me.panel.sheet.currentText() == "warm"
