"""The summary's numbers, and how it prints and exports them."""

import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from rich.console import Console

from core.diagnostics.summary import summarize, summary_of
from core.diagnostics.text import to_error
from core.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

NAMES = ["=1+1", "<b>", "θ[1]", "[red]a/b", "chain"]


def in_terminal(summary, width):
    console = Console(file=io.StringIO(), width=width)
    console.print(summary)
    return console.file.getvalue()


def test_estimates_are_those_of_the_pooled_draws(ar1):
    draws = np.exp(ar1(0.5, length=1001, dim=2))
    row, tau = summarize(draws, ["mu", "tau"])["tau"], draws[..., 1]
    assert [row.mean, row.sd] == pytest.approx([tau.mean(), tau.std(ddof=1)])
    expected = np.quantile(tau, [0.05, 0.16, 0.5, 0.84, 0.95])
    assert [row.q05, row.q16, row.median, row.q84, row.q95] == pytest.approx(expected)


def test_two_errors_cover_the_truth_95_times_in_100(ar1):
    covered = [abs(row.mean) < 2 * row.mcse for row in summarize(ar1(0.8, dim=1000))]
    assert np.mean(covered) == pytest.approx(0.954, abs=3 * np.sqrt(0.954 * 0.046 / 1000))


def test_a_given_iact_replaces_only_that_column(ar1):
    draws = ar1(0.5, dim=2)
    given, own = summary_of(draws, ["x1", "x2"], iact=np.array([77.0])), summarize(draws)
    assert (given["x1"].iact, given["x1"].mcse) == (77, own["x1"].mcse)
    assert given["x2"] == own["x2"]


def test_an_angle_that_straddles_the_wrap(ar1):
    draws = (359 + 5 * ar1(0)) % 360
    row = summary_of(draws, ["phi"], periods={"phi": (0, 360)})["phi"]
    assert [row.mean, row.sd] == pytest.approx([359, 5], abs=4 * row.mcse)
    assert draws.max() < 360


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (1.23456e-9, 2e-14, "1.234560e-09"),
        (1e6 + 0.00123, 1e-4, "1000000.00123"),
        (123456.0, 2000.0, "123500"),
        (-0.0001, 0.2, "0.00"),
        (3e-12, 2e-10, "3e-12"),
        (1.5e12, 3e10, "1.500e+12"),
        (np.nan, 1.0, "–"),
    ],
)
def test_digits_follow_the_error(value, error, text):
    assert to_error(value, error) == text


def test_a_narrow_terminal_drops_columns_and_never_digits(ar1):
    summary = summarize(1.23456e-9 + 1e-12 * ar1(0))
    assert in_terminal(summary, 200).splitlines()[:2] == str(summary).splitlines()[:2]
    heading, line, *_ = in_terminal(summary, 70).splitlines()
    assert "R-hat" in heading
    assert "median" not in heading
    assert float(line.split()[1]) == pytest.approx(summary["x1"].mean, abs=1e-15)


def test_names_stay_text(ar1, tmp_path):
    summary = summarize(ar1(0.99, dim=5), NAMES)
    for text in (str(summary), in_terminal(summary, 100)):
        assert [line.split()[0] for line in text.splitlines()[1:6]] == NAMES
    assert "<th>&lt;b&gt;</th>" in summary._repr_html_()
    assert "\x1b" not in str(summarize(ar1(0.99), ["\x1b[2J"]))

    summary.export(tmp_path / "s.csv")
    rows = list(csv.DictReader((tmp_path / "s.csv").read_text("utf-8").splitlines()))
    assert [row["name"] for row in rows] == ["'=1+1", *NAMES[1:]]
    assert float(rows[2]["mean"]) == summary["θ[1]"].mean


def test_json_has_the_verdict_and_no_nan(tmp_path):
    summarize(np.ones((2, 50, 1)), ["θ"]).export(tmp_path / "s.json")
    written = json.loads((tmp_path / "s.json").read_text("utf-8"))
    assert written["verdict"]["ok"] is False
    assert (written["parameters"]["θ"]["mean"], written["parameters"]["θ"]["rhat"]) == (1, None)


@pytest.mark.parametrize(
    ("draws", "names", "message"),
    [
        (np.zeros((10, 2)), None, r"draws\[None\]"),
        ([[[1], [2]], [[1]]], None, "one length"),
        ("draws.csv", None, "real numbers"),
        (np.zeros((1, 9, 2)), ["a"], "1 names for draws of 2"),
        (np.zeros((1, 9, 2)), "ab", "must be a list"),
        (np.zeros((1, 9, 2)), ["a", "a"], "'a' is given 2 times"),
    ],
)
def test_bad_input_is_explained(draws, names, message):
    with pytest.raises(InputError, match=message):
        summarize(draws, names)


def test_unknown_names_and_formats_are_explained(ar1, tmp_path):
    summary = summarize(ar1(0), ["tau"])
    with pytest.raises(InputError, match="did you mean 'tau'"):
        summary["taus"]
    with pytest.raises(InputError, match=r"\.csv, \.json"):
        summary.export(tmp_path / "s.xlsx")


def test_a_summary_loads_no_slow_library():
    code = (
        "import sys, numpy; from core.diagnostics.summary import summarize;"
        "summarize(numpy.arange(99).reshape(1, -1, 1));"
        "print({'numba', 'scipy.stats', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
