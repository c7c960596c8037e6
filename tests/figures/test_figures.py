"""Figures show the right numbers, and survive awkward names, scales and shapes."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.path import Path

from core.errors import InputError
from core.figures import PLOTS, Subject, figure
from core.results.record import History

pytestmark = pytest.mark.filterwarnings("error")

STEPS = np.array([10.0, 100, 1000])
HISTORY = History(STEPS, 4 * STEPS, np.array([0, 0.5, 0.2]), STEPS, np.array([0, np.nan, 1]))


def normal(dim, length=500):
    return np.random.default_rng(1).standard_normal((4, length, dim))


def subject(draws, names=None, **more):
    return Subject(draws, names or [f"x{i + 1}" for i in range(draws.shape[2])], **more)


def is_png(page):
    return page._repr_png_().startswith(b"\x89PNG")


AWKWARD = {
    "one parameter": subject(normal(1), history=HISTORY),
    "never moved": subject(np.ones((2, 20, 2)), history=HISTORY),
    "two draws": subject(normal(2, length=2)[:1], history=HISTORY),
    "not finite": subject(np.where(normal(2) > 2, np.inf, normal(2)), history=HISTORY),
    "last digits": subject(1e6 + 1e-10 * normal(2), history=HISTORY),
    "names and scales": subject(
        np.tan(normal(3)) * [1e-9, 1e7, 1],
        ["=1+1", r"$\a$", "θ[1]"],
        labels={"=1+1": r"\frac{", "θ[1]": "$$"},
        title=r"$\nonsense$",
        history=HISTORY,
    ),
}


@pytest.mark.parametrize("kind", [kind for kind in PLOTS if kind != "fit"])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_draws_render(kind, case):
    assert is_png(figure(kind, AWKWARD[case]))


def test_contours_enclose_the_regions_of_a_normal():
    pair = figure("corner", subject(normal(2, length=10_000))).axes[1]
    for path, share in zip(pair.collections[1].get_paths(), [0.95, 0.68], strict=True):
        radii = np.hypot(*path.vertices[path.codes != Path.CLOSEPOLY].T)
        np.testing.assert_allclose(radii, np.sqrt(-2 * np.log(1 - share)), rtol=0.05)


def test_labels_are_latex_and_names_are_text():
    shown = subject(normal(3), ["tau", "$a$", "b"], labels={"tau": r"\tau", "b": r"\bad"})
    labels = [axes.get_ylabel() for axes in figure("trace", shown).axes]
    assert labels == [r"$\tau$", r"\$a\$", "b"]


def test_offset_and_power_of_ten_go_in_the_label():
    (axes,) = figure("corner", subject(1e6 + 1e-3 * normal(1))).axes
    assert axes.get_xlabel() == "x1\n− 1000000\n(×10⁻³)"
    assert axes.xaxis.get_major_formatter()(1e6 - 2e-3, 0) == "−2"


def test_a_heavy_tail_does_not_flatten_the_corner_plot():
    cauchy = np.random.default_rng(2).standard_cauchy((4, 5000, 1))
    assert np.abs(figure("corner", subject(cauchy)).axes[0].get_xlim()).max() < 30


def test_of_many_parameters_a_stated_few_are_shown():
    draws = normal(200)
    draws[..., 150] = draws[..., 150].cumsum(axis=1)
    assert figure("corner", subject(draws)).get_suptitle() == "The first 8 of 200 parameters"
    trace = figure("trace", subject(draws))
    assert trace.get_suptitle() == "The 6 slowest of 200 parameters"
    assert "x151" in [axes.get_ylabel() for axes in trace.axes]
    chosen = figure("trace", subject(draws), parameters=["x9", "x2"])
    assert [axes.get_ylabel() for axes in chosen.axes] == ["x9", "x2"]


def test_a_long_trace_keeps_its_excursions_at_their_steps():
    draws = normal(1, length=50_000)
    draws[0, 12_344] = 99
    shown = subject(draws, thin=2, warmup_draws=normal(1, 100), warmup_thin=5)
    steps, values = figure("trace", shown).axes[0].lines[0].get_data()
    assert len(steps) < 2000
    assert (steps[values.argmax()], values.max()) == (500 + 2 * 12_345, 99)


def test_a_run_that_ended_in_warm_up_has_a_trace_and_no_corner():
    shown = subject(normal(9, 0), warmup_draws=normal(9, 50))
    assert len(figure("trace", shown).axes[0].lines[0].get_xdata()) == 50
    with pytest.raises(InputError, match="too few draws"):
        figure("corner", shown)


def test_lags_are_in_steps():
    lags, rho = figure("acf", subject(normal(1), thin=8)).axes[0].lines[0].get_data()
    assert (lags[1], rho[0]) == (8, 1)


def test_tuning_shows_the_history_and_its_aim():
    page = figure("tuning", subject(normal(1), history=HISTORY, target_rate=0.234))
    rate, aim = page.axes[0].lines
    assert (list(rate.get_ydata()), aim.get_ydata()[0]) == ([0, 0.5, 0.2], 0.234)


@pytest.mark.parametrize("reference", [{"x2": 9}, [None, 9], np.array([0, 9])])
def test_a_true_value_is_marked_even_far_from_the_draws(reference):
    axes = figure("corner", subject(normal(2)), reference).axes[2]
    assert axes.lines[0].get_xdata()[0] == 9 < axes.get_xlim()[1]


def test_other_draws_are_matched_by_name_or_position():
    other = normal(2)[0] + [0, 20]
    for reference in (other, SimpleNamespace(flat=other[:, ::-1], names=["x2", "x1"])):
        pair = figure("corner", subject(normal(2)), reference).axes[1]
        outline = pair.collections[-1].get_paths()[0].vertices
        assert outline.mean(axis=0) == pytest.approx([0, 20], abs=0.5)


@pytest.mark.parametrize(
    ("kind", "reference", "message"),
    [
        ("corners", None, "did you mean 'corner'"),
        ("corner", {"mu": 1}, "unknown parameter 'mu'"),
        ("corner", [1, 2, 3], "only 2 parameters"),
        ("corner", "truth", "reference must be"),
        ("acf", [1, 2], "takes no reference"),
        ("tuning", None, "no tuning history"),
    ],
)
def test_bad_requests_are_explained(kind, reference, message):
    with pytest.raises(InputError, match=message):
        figure(kind, subject(normal(2)), reference)


def test_drawing_leaves_pyplot_and_the_settings_alone():
    code = (
        "import sys, numpy, matplotlib as m; before = dict(dict.items(m.rcParams));"
        "from core.figures import Subject, figure;"
        "figure('corner', Subject(numpy.arange(40.).reshape(1, 20, 2), 'ab'))._repr_png_();"
        "print('matplotlib.pyplot' in sys.modules, dict(dict.items(m.rcParams)) == before)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False True"
