"""Sessions whose checksums are right, and whose contents are not what we wrote."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xxhash import xxh3_128_hexdigest

import core

ODD_VALUES = [None, -1, 10**400, "x", [], {}, {"$float": "00"}, {"$float": "7ff8000000000000"}]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path, target = tmp_path_factory.mktemp("altered") / "whole.mcmc", core.target("normal", 2)
    core.Session(
        {"run": core.sample(target, "adaptive", seed=1, draws=30, warmup=60)},
        {"sweep": core.sweep(target, 5, steps=400, seed=1)},
        {"means": core.replicate(target, count=5, draws=20, seed=1)},
    ).save(path)
    return path


def altered(saved, change, position=1):
    path = shutil.copy(saved, saved.with_name("altered.mcmc"))
    with closing(sqlite3.connect(path)) as database, database:
        where = f"WHERE position = {position}"
        [(label, text)] = database.execute(f"SELECT label, entry FROM records {where}")
        entry = json.loads(text)
        change(entry["record"])
        text = json.dumps(entry)
        digest = xxh3_128_hexdigest((label + text).encode())
        database.execute(f"UPDATE records SET entry = ?, digest = ? {where}", (text, digest))
    return path


def places(value, depth=3):
    for key, item in value.items() if depth and isinstance(value, dict) else []:
        yield (key,)
        yield from ((key, *rest) for rest in places(item, depth - 1))


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.data(), st.integers(1, 3), st.sampled_from(ODD_VALUES))
def test_any_altered_field_is_refused_or_shown(saved, data, position, value):
    def change(record):
        *way, key = data.draw(st.sampled_from(list(places(record))))
        reduce(getitem, way, record)[key] = value

    with suppress(core.FileError):
        session = core.load(altered(saved, change, position))
        assert repr(session)
        assert session.runs["run"].snapshot()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"shape": [4, 10**12, 2]}, "GB of memory"), ({"$array": "|O"}, "has the type")],
)
def test_an_array_is_judged_before_it_is_made(saved, fields, cause):
    with pytest.raises(core.FileError, match=cause):
        core.load(altered(saved, lambda record: record["draws"].update(fields)))


def test_an_endless_view_is_not_run(saved):
    path = altered(saved, lambda _: None)
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""
            DROP TABLE records;
            CREATE VIEW records (position, label, digest, entry) AS
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n)
            SELECT i, i, i, i FROM n WHERE i = 0;
        """)
    with pytest.raises(core.FileError, match="a table is missing"):
        core.load(path)


def test_the_model_file_that_it_names_is_not_run(saved, tmp_path):
    model = tmp_path / "model.py"
    model.write_text("open('ran', 'w').close()")
    named = {"builtin": None, "model_file": str(model)}
    session = core.load(altered(saved, lambda record: record["target"].update(named)))
    assert repr(session)
    assert session.export(tmp_path / "report.html")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("method", core.METHODS)
@pytest.mark.parametrize("evaluations", [1, 40, 3000])
def test_a_run_that_was_cut_short_does_not_pass_for_altered(tmp_path, method, evaluations):
    def flat(x):
        return 0.0, {"twice": 2 * x[0]}

    run = core.sample(flat, method, dim=2, seed=1, max_evaluations=evaluations)
    run.save(tmp_path / "run.mcmc")
    assert core.load(tmp_path / "run.mcmc").runs[method].evaluations == run.evaluations


def test_nor_does_a_study_that_was_stopped_at_once(tmp_path):
    target, words = core.target("normal", 2), {"seed": 1, "on_update": lambda _: False}
    sweep = core.sweep(target, steps=10**12, **words)
    means = core.replicate(target, draws=10**12, **words)
    core.Session({}, {"sweep": sweep}, {"means": means}).save(tmp_path / "studies.mcmc")
    assert core.load(tmp_path / "studies.mcmc").replicates["means"].count == 0
