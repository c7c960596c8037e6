"""The mode for chains: several files, their burn-ins, and files that are still being written."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

import core
from mcmc_gui.state.chain_edits import burn_in_text, parse_burn_in
from mcmc_gui.worker.handler import RequestHandler
from mcmc_gui.worker.requests import Mode, Tab

LEFT = Qt.MouseButton.LeftButton
STAN = "# stan_version_major = 2\nlp__,divergent__,mu,tau"


def write(path, table, header=STAN):
    np.savetxt(path, table, delimiter=",", header=header, comments="")
    return path


def stan_table(seed, length=1000, transient=0):
    table = np.random.default_rng(seed).normal(size=(length, 4))
    table[:, 1] = 0
    table[:transient, 2:] += 10
    return table


def entries(user):
    files = user.window.chains.list
    return [files.item(index).text().splitlines() for index in range(files.count())]


def means_shown(user):
    return {row.name: row.numbers["mean"] for row in user.app_model.frame.rows or []}


def means_of(paths, burn_in=0):
    return {row.name: row.mean for row in core.read_chains(paths, burn_in).summary()}


def enter_burn_in(user, text):
    user.type(user.window.chains.burn_in, text)
    QTest.keyClick(user.window.chains.burn_in, Qt.Key.Key_Return)
    user.wait_until_idle()


def select(user, index):
    files = user.window.chains.list
    QTest.mouseClick(files.viewport(), LEFT, pos=files.visualItemRect(files.item(index)).center())
    user.wait_until_idle()


def drag(user, plot, *draws):
    height = plot.box.viewRect().center().y()
    in_scene = (plot.box.mapViewToScene(QPointF(draw, height)) for draw in draws)
    start, end = (plot.canvas.mapTo(plot, plot.canvas.mapFromScene(each)) for each in in_scene)
    QTest.mousePress(plot, LEFT, pos=start)
    QTest.mouseMove(plot, end)
    QTest.mouseRelease(plot, LEFT, pos=end)
    user.wait_until_idle()


def test_each_file_has_its_burn_in_and_verdict_pooled_or_apart(user, tmp_path):
    tables = [stan_table(1, transient=100), stan_table(2, transient=300)]
    paths = [write(tmp_path / f"out_{n}.csv", table) for n, table in enumerate(tables, 1)]
    panel, actions = user.window.chains, user.actions
    user.drop(*paths)
    user.wait_until_idle()
    assert (user.app_model.mode, user.app_model.selection.tab) == (Mode.CHAINS, Tab.TRACES)
    assert not any(each.isVisible() for each in (*actions.run_group, actions.save, actions.script))
    assert not user.window.toolbar.speed.slider.isVisible()
    assert entries(user)[0] == ["out_1.csv", "1,000 draws", "no burn-in", "✗ fails the checks"]
    assert means_shown(user) == means_of(paths)

    enter_burn_in(user, "10%")
    assert [lines[2:] for lines in entries(user)] == [
        ["burn-in 100", "✓ passes the checks"],
        ["no burn-in", "✗ fails the checks"],
    ]
    select(user, 1)
    assert panel.burn_in.text() == ""
    page = user.tab(Tab.TRACES)
    drag(user, page.trace, 600, 800)
    assert entries(user)[1][2] == "no burn-in", "away from the lines, a drag zooms"
    assert page.trace.zoom[0] == pytest.approx((600, 800), abs=5)
    user.click(page.trace.unzoom_button)
    drag(user, page.trace, 0, 350)
    dragged = int(panel.burn_in.text())
    assert dragged == pytest.approx(350, abs=3)
    QTest.keyClick(page.trace, Qt.Key.Key_Left)
    user.wait_until_idle()
    burn_ins = [0.1, dragged - 10]
    assert [page.trace.handles[path].value() for path in paths] == [100, dragged - 10]
    assert means_shown(user) == means_of(paths, burn_ins)
    assert user.app_model.frame.verdicts["pooled"].ok

    for keys, tab in (("Ctrl+2", Tab.RESULTS), ("Ctrl+5", Tab.RESULTS), ("Ctrl+1", Tab.TRACES)):
        user.press(keys)
        assert user.app_model.selection.tab is tab
    user.wait_until_idle()
    user.press("Ctrl+Down")
    user.wait_until_idle()
    assert user.app_model.frame.files_view.name == "tau"
    assert_array_equal(page.trace.curves[paths[0]][0].yData, tables[0][100:, 3])
    view = core.files_view(
        dict(zip(core.open_chain_files(paths), burn_ins, strict=True)), "tau", True
    )
    for key, marginal in (view.marginals | {None: view.pooled}).items():
        assert_array_equal(page.density.curves[key].yData, marginal.density.y)
        assert_array_equal(page.acf.curves[key].yData, marginal.acf.y)

    def exported(name):
        user.click(actions.export)
        user.name_file(tmp_path / name)
        user.wait(lambda: name in user.app_model.notice + user.app_model.error_message)
        return core.read_chains(tmp_path / name).draws

    assert_array_equal(exported("pool.npz"), core.read_chains(paths, burn_ins).draws)
    user.tick(panel.apart)
    user.wait_until_idle()
    assert means_shown(user) == means_of(paths[1], burn_ins[1])
    assert None not in page.density.curves
    assert_array_equal(exported("one.npz")[0], tables[1][burn_ins[1] :, 2:])
    assert_array_equal(exported("out_1.csv")[0], tables[0][:, 2:])
    assert "is being read" in user.app_model.error_message

    enter_burn_in(user, "120%")
    assert "under 100%" in user.window.error_banner.text
    assert panel.burn_in.text() == str(burn_ins[1])
    user.type(panel.burn_in, "400")
    user.click(panel.for_all)
    user.wait_until_idle()
    assert [lines[2] for lines in entries(user)] == ["burn-in 400"] * 2

    user.drop(other := write(tmp_path / "other.csv", stan_table(3)))
    user.wait_until_idle()
    assert (panel.burn_in.text(), entries(user)[0][2]) == ("", "no burn-in")
    assert means_shown(user) == means_of(other)


def test_files_are_added_and_removed_with_their_divergences_and_weights(user, tmp_path):
    table, panel = stan_table(1), user.window.chains
    table[[7, 500], 1] = 1
    weighted = np.random.default_rng(1).normal(size=(4000, 2))[:, [0, 1, 0]]  # which moves mu to 1
    paths = write(tmp_path / "a.csv", table), write(tmp_path / "w.csv", weighted, "mu,nu,logwt")
    user.click(user.window.modes.buttons[Mode.CHAINS])
    for count, path in enumerate(paths, 1):
        user.wait(panel.isVisible)
        user.click(panel.add)
        user.name_file(path)
        user.wait(lambda count=count: len(entries(user)) == count)
        user.wait_until_idle()
    page = user.tab(Tab.TRACES)
    assert_array_equal(page.trace.divergences.getData(), [[7, 500], table[[7, 500], 2]])
    assert "a.csv and w.csv are not chains of one model" in panel.pool_problem.text()
    assert list(page.acf.curves) == [paths[0]]

    user.click(panel.remove)
    user.wait_until_idle()
    assert [lines[0] for lines in entries(user)] == ["w.csv"]
    assert means_shown(user) == means_of(paths[1])
    curve = page.density.curves[paths[1]]
    assert np.average(curve.xData, weights=curve.yData) == pytest.approx(1, abs=0.1)
    assert not page.acf.isVisible()
    assert not user.tab(Tab.MIXING).traces.isVisible()

    (tmp_path / "junk.mcmc").write_text("not a session")
    user.drop(tmp_path / "junk.mcmc")
    user.wait_until_idle()
    assert "not a session" in user.window.error_banner.text
    assert means_shown(user) == means_of(paths[1])
    user.click(panel.remove)
    user.wait_until_idle()
    assert (entries(user), user.app_model.frame.runs) == ([], {})
    assert "press Add" in user.window.tabs.currentWidget().placeholder.text()
    assert not user.window.results.isVisible()


def test_a_file_is_followed_as_it_grows_shrinks_goes_and_returns(user, tmp_path):
    table, path = stan_table(1, 600), tmp_path / "out.csv"
    lines = write(tmp_path / "all.csv", table).read_text().splitlines(keepends=True)

    def shows(count):
        expected = means_of(write(tmp_path / "all.csv", table[:count]))
        user.wait(lambda: means_shown(user) == expected)
        user.wait_until_idle()
        assert entries(user)[0][1].startswith(f"{count} draws")
        assert_array_equal(user.tab(Tab.TRACES).trace.curves[path][0].yData, table[:count, 2])

    path.write_text("".join(lines[:2]))
    user.drop(path)
    user.wait_until_idle()
    assert entries(user) == [["out.csv", "It holds no draws"]]
    with path.open("a") as file:
        for text, count in (("".join(lines[2:202]), 200), ("".join(lines[202:403])[:-3], 400)):
            file.write(text)
            file.flush()
            before = path.stat().st_mtime_ns, path.read_bytes()
            shows(count)
            assert (path.stat().st_mtime_ns, path.read_bytes()) == before
    assert "growing" in entries(user)[0][1]
    assert "Following" in user.window.status.label.text()

    path.write_text("".join(lines[:52]))
    shows(50)
    advice = user.window.results.verdicts.toPlainText()
    assert "too short" in advice
    assert "Continue" not in advice
    path.unlink()
    user.wait(lambda: "It is gone, or cannot be opened" in entries(user)[0])
    shows(50)
    path.write_text("".join(lines))
    shows(600)
    assert sorted(each.name for each in tmp_path.glob("*out*")) == ["out.csv"]


def test_a_session_that_is_being_written_is_followed_and_not_continued(user, tmp_path):
    path = tmp_path / "run.mcmc"
    plan = {"seed": 1, "warmup": 0, "checkpoint": path}
    core.sample(core.target("normal", 2), "fixed", draws=200, **plan)
    job = core.start(core.target("normal", 2), "fixed", draws=900, paused=True, **plan)
    try:
        user.drop(path)
        user.wait_until_idle()
        assert user.steps() == {"fixed": 200}
        assert "Following a run that another process" in user.window.status.label.text()
        assert not user.actions.continue_runs.isEnabled()
        reasons = " ".join(user.app_model.frame.verdicts["fixed"].reasons)
        assert "still sampling" in reasons
        assert "Continue" not in reasons
        user.app_model.send(partial(RequestHandler.continue_runs, pace=None))
        user.wait_until_idle()
        assert "another process is writing run.mcmc" in user.window.error_banner.text
    finally:
        job.resume()
        run = job.wait()
    user.wait(user.actions.continue_runs.isEnabled)
    user.wait_until_idle()
    assert user.steps() == {"fixed": 900}
    assert means_shown(user) == {row.name: row.mean for row in run.summary()}
    assert "Following" not in user.window.status.label.text()
    assert "Continue" in " ".join(user.app_model.frame.verdicts["fixed"].reasons)


@pytest.mark.parametrize(
    ("text", "value"), [("", 0), ("0%", 0), ("1,500", 1500), ("12.5 %", 0.125), ("0.2", 0.2)]
)
def test_a_burn_in_is_a_count_or_a_share(text, value):
    assert parse_burn_in(text) == value == parse_burn_in(burn_in_text(value))


@pytest.mark.parametrize("text", ["100%", "200%", "-1", "1.5", "0,5", "ten", "nan", "inf", "%"])
def test_any_other_burn_in_is_refused(text):
    with pytest.raises(core.InputError):
        parse_burn_in(text)
