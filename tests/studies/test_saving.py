"""Studies in sessions, tables, figures, reports and commands."""

import dataclasses
import json
import pickle
from html.parser import HTMLParser

import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal

import core
from core.cli import main

NAMES = ["<script>alert(1)</script>", '=1+1 "$\\x$" &amp;']


@pytest.fixture(scope="module")
def session():
    target = core.Target(lambda x: -0.5 * x @ x, NAMES)
    target.title = "<b>title</b>"
    methods = {"<i>small</i>": core.Fixed(0.01), "good": core.Fixed()}
    return core.Session(
        core.compare(target, methods, 20_000, seed=1).runs,
        {f"d={d}": core.sweep(core.target("gamma", d), 8, steps=8000, seed=1) for d in (1, 4)},
        {"means": core.replicate(target, "fixed", 30, 200, seed=1)},
    )


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_studies_come_back_from_a_file(session, tmp_path):
    session.save(tmp_path / "all.mcmc")
    loaded = core.load(tmp_path / "all.mcmc")
    assert list(loaded.runs) == list(session.runs)
    for kind in ("sweeps", "replicates"):
        for label, study in getattr(session, kind).items():
            for copy in (getattr(loaded, kind)[label], pickle.loads(pickle.dumps(study))):
                assert type(copy) is type(study)
                assert_equal(dataclasses.asdict(copy), dataclasses.asdict(study))


def test_an_empty_sweep_saves_and_prints(tmp_path):
    core.sweep("normal", seed=1, on_update=lambda _: False).save(tmp_path / "empty.mcmc")
    assert "only 0 of its" in repr(core.load(tmp_path / "empty.mcmc"))


def test_a_label_cannot_be_used_twice(session, tmp_path):
    with pytest.raises(core.InputError, match="'good'"):
        core.Session(session.runs, {"good": session.sweeps["d=1"]}).save(tmp_path / "twice.mcmc")


def test_tables_hold_every_digit_and_no_formula(session, tmp_path):
    sweep = session.sweeps["d=4"]
    [path] = sweep.export(tmp_path / "sweep.csv")
    assert_array_equal(pd.read_csv(path, converters={"esjd": float})["esjd"], sweep.esjd)
    with pytest.raises(core.FileError, match="already exists"):
        sweep.export(path)
    [path] = sweep.export(tmp_path / "sweep.json")
    assert json.loads(path.read_text(), parse_constant=pytest.fail)["best"] == vars(sweep.best)

    *runs, studies = session.export(tmp_path / "all.csv")
    table = pd.read_csv(studies)
    assert len(runs) == 2
    assert table["study"].value_counts().to_dict() == {"d=1": 8, "d=4": 8, "means": 2}
    assert table["name"].iloc[-1] == f"'{NAMES[1]}"


def test_the_figure_shows_the_measurements(session):
    sweep = session.sweeps["d=4"]
    jumps, times = sweep.plot().axes
    assert_array_equal(jumps.lines[0].get_data(), [sweep.acceptance_rates, sweep.esjd])
    assert_array_equal(times.lines[0].get_ydata(), sweep.iact)
    assert "share" in sweep.plot(session.sweeps["d=1"]).axes[0].get_ylabel()


def test_a_session_gives_one_report_that_needs_nothing_else(session, tmp_path):
    session.save(tmp_path / "all.mcmc")
    assert main(["export", str(tmp_path / "all.mcmc"), str(tmp_path / "all.html")]) == 0
    [path] = tmp_path.glob("*.html")
    page = Page(path)
    assert page.tags.count("img") == 2 * 4 + 3 + 1
    assert all(link.startswith(("data:image/png", "#")) for link in page.links)
    assert not {"script", "i"} & set(page.tags)
    reasons = session.runs["<i>small</i>"].verdict.reasons
    assert reasons
    for words in [*NAMES, "<b>title</b>", "<i>small</i>", "Comparison", "Best: σ", *reasons]:
        assert words in page.text


def test_a_run_with_hardly_a_draw_still_has_a_report(tmp_path):
    run = core.sample("normal", "fixed", max_evaluations=5, seed=1)
    [path] = run.export(tmp_path / "run.html")
    assert Page(path).text.count(run.verdict.headline) == 1


def test_the_sweep_command_takes_several_dimensions(tmp_path, capfd):
    path = tmp_path / "sweeps.mcmc"
    line = "sweep normal -d 1,2 -d 3 --proposal laplace --points 6 --steps 2e3 --seed 1 --json -o"
    assert main([*line.split(), str(path)]) == 0
    same = core.sweep(core.target("normal", 3), 6, "laplace", 2000, seed=1)
    assert json.loads(capfd.readouterr().out)[2] == same.as_dict()
    assert list(core.load(path).sweeps) == ["d=1", "d=2", "d=3"]


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("replicate correlated --rho 0.8 --count 20 --draws 200 --scale 1", 0, "20 chains of N"),
        ("sweep normal --scales 1,2,3 --steps 800 --start 0 --start 1,2", 0, "Best: σ"),
        ("sweep normal --start 1,2,3", 2, "needs one or 2"),
        ("sweep normal --scales 1,x", 2, "'x' is not a number"),
        ("sweep normal -d 0", 2, "dimension of normal"),
        ("replicate normal --count 1", 2, "count must be"),
    ],
)
def test_commands(line, status, words, capfd):
    assert main([*line.split(), "--seed", "1"]) == status
    assert words in "".join(capfd.readouterr())
