"""Figures and tables from files, with no Python."""

from pathlib import Path

import pytest

SHORT = "normal -d 3 -m fixed --seed 1 --warmup 100 --draws 200 -o run.mcmc"


def test_a_saved_run_gives_its_summary_a_table_and_figures(tune):
    made = tune(f"run {SHORT} --json").json()
    assert tune("diagnose run.mcmc --json -o t.tex").json()["parameters"] == made["parameters"]
    assert "tabular" in Path("t.tex").read_text()
    assert "already exists" in tune("diagnose run.mcmc -o t.tex").err
    assert tune("plot run.mcmc --all -o corner.pdf").out == "corner.pdf\n"
    assert Path("corner.pdf").read_bytes().startswith(b"%PDF")
    tune("export run.mcmc draws.csv")
    assert tune("plot *.csv -k trace -p x2 -o trace.svg").status == 0
    assert [name in Path("trace.svg").read_text() for name in ("-- x1 --", "-- x2 --")] == [0, 1]


def test_studies_are_drawn(tune):
    tune("sweep normal -d 2,3 --points 5 --steps 4000 --seed 1 -o s.mcmc")
    assert tune("plot s.mcmc -o s.svg").status == 0
    assert all(dim in Path("s.svg").read_text() for dim in ("d=2", "d=3"))
    assert "no draws" in tune("diagnose s.mcmc").err
    tune("replicate normal --count 20 --draws 50 --seed 1 -o r.mcmc")
    assert tune("plot r.mcmc -p x1 -o r.png").status == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("plot both.mcmc -o c.png", "'fixed', 'adaptive': choose with --run"),
        ("plot both.mcmc --run fixed -o c.doc", "figure suffix"),
        ("plot both.mcmc -k sweep -o c.png", "no result that has a sweep plot"),
        ("diagnose both.mcmc --run fixed --burn-in 5", "already left out"),
        ("run both.mcmc", "mcmc-tune diagnose both.mcmc"),
    ],
)
def test_mistakes(tune, line, words):
    tune("compare normal -m fixed -m adaptive --evaluations 2000 --seed 1 -o both.mcmc")
    outcome = tune(line)
    assert outcome.status == 2
    assert words in outcome.err


def test_a_run_that_ends_in_warm_up_gives_one_reason_and_no_nan(tune):
    line = "run normal -m adaptive --seed 1 --warmup 1e4 --max-evaluations 1000"
    out = tune(line).out
    assert "nan" not in out
    assert out.count("\n- ") == 1
