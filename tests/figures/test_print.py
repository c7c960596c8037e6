"""The forest plot, and figures at a journal's width."""

import re

import numpy as np
import pytest
from matplotlib.text import Text

import core
from core.figures import Subject, figure

NAMES = ["mu", "tau", "big", "z[0]", "z[1]", "z[2]"]


@pytest.fixture(scope="module")
def draws():
    values = np.random.default_rng(1).normal(size=(4, 500, 6))
    values[..., 1] = np.exp(values[..., 1])
    values[..., 2] += 1e4
    return values


def chains_of(draws, folder, weights=None):
    names, table = NAMES, draws.reshape(-1, 6)
    if weights is not None:
        names, table = [*NAMES, "sample_weight"], np.column_stack([table, weights])
    np.savetxt(folder / "c.csv", table, delimiter=",", header=",".join(names), comments="")
    return core.read_chains(folder / "c.csv")


@pytest.mark.parametrize("kind", ["equal", "hpd"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_forest_plot_draws_each_interval_and_median(draws, tmp_path, kind, is_weighted):
    chains = chains_of(draws, tmp_path, np.exp(draws[..., 0]).ravel() if is_weighted else None)
    assert (chains.weights is not None) == is_weighted
    panels = chains.plot("forest", level=0.8, interval=kind).axes
    names = [[each.get_text() for each in axes.get_yticklabels()] for axes in panels]
    assert names == [["mu", "tau"], ["big"], ["z[0]", "z[1]", "z[2]"]]
    bars = [bar[:, 0] for axes in panels for bar in axes.collections[0].get_segments()]
    assert np.array_equal(bars, [chains.interval(name, 0.8, kind) for name in NAMES])
    medians = np.concatenate([axes.lines[0].get_xdata() for axes in panels])
    assert medians == pytest.approx([row.median for row in chains.summary()], abs=1e-8)


@pytest.mark.parametrize("kind", ["corner", "forest", "trace", "acf"])
@pytest.mark.parametrize(("width", "inches"), [("column", 3.4), ("page", 7), (5.5, 5.5)])
def test_a_figure_has_the_width_and_readable_type_within_it(draws, kind, width, inches):
    page = figure(kind, Subject(draws, NAMES, title="on screen only"), width=width)
    page.draw_without_rendering()
    assert page.get_figwidth() == inches
    texts = [each for each in page.findobj(Text) if each.get_text() and each.get_visible()]
    assert min(each.get_fontsize() for each in texts) >= 7
    assert "on screen only" not in page.get_suptitle()
    drawn = page.get_tightbbox()
    assert 0 <= drawn.x0 < drawn.x1 <= inches


def test_a_narrow_fit_keeps_its_legend():
    x = np.linspace(0, 1, 12)
    data = {"x": x, "y": x + np.random.default_rng(1).normal(0, 0.1, 12)}
    run = core.sample(core.from_formula("y = a*x", data), "adaptive", draws=50, seed=1)
    usual, narrow = (run.plot("fit", width=width).legends[0].texts for width in (None, "column"))
    assert [each.get_text() for each in narrow] == [each.get_text() for each in usual]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"width": 86}, "from 2.5 to 20 inches, not 86"),
        ({"width": "colum"}, "column"),
        ({"width": "column", "parameters": NAMES}, "choose at most 4, or a wider figure"),
    ],
)
def test_a_width_that_cannot_be_read_is_refused(draws, words, message):
    with pytest.raises(core.InputError, match=message):
        figure("corner", Subject(draws, NAMES), **words)


def test_a_saved_pdf_has_the_width_and_no_type_3_font(draws, tmp_path):
    page, path = figure("forest", Subject(draws, NAMES), width="column"), tmp_path / "f.pdf"
    core.save_figure(page, path)
    assert float(re.search(rb"MediaBox \[ 0 0 ([\d.]+)", path.read_bytes())[1]) == 244.8
    assert b"/Type3" not in path.read_bytes()
    with pytest.raises(core.FileError, match="already exists"):
        core.save_figure(page, path)
