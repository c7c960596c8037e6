import dataclasses
import json
import sqlite3
import struct
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from core.errors import FileError
from core.formats.session import database
from core.formats.session.file import read_session, write_session
from core.results.record import Estimate
from core.writing import check_writable

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file names")


def bits(value):
    """Equal only for values of the same types, order and bits."""
    match value:
        case float():
            return struct.pack("d", value)
        case np.ndarray():
            return value.dtype.str, value.shape, value.tobytes()
        case dict():
            return dict, [(key, bits(item)) for key, item in value.items()]
        case list():
            return [bits(item) for item in value]
        case _ if dataclasses.is_dataclass(value):
            return type(value), bits(vars(value))
    return type(value), value


def query(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


@pytest.fixture
def saved(tmp_path, make_record):
    path = tmp_path / "run.mcmc"
    write_session(path, {"adaptive": make_record(length=2000)})
    return path


texts = st.text() | st.sampled_from(["$float", "$array", "$$", "shape", "\udce9", "\0"])
arrays = hnp.arrays(
    hnp.boolean_dtypes() | hnp.unsigned_integer_dtypes() | hnp.floating_dtypes(),
    hnp.array_shapes(min_dims=0, min_side=0),
)
leaves = st.none() | st.booleans() | st.integers(-(2**128), 2**128) | st.floats() | texts | arrays
plain = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(texts, inner))


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(label=texts, state=st.dictionaries(texts, plain, max_size=4), esjd=st.floats())
def test_saved_equals_loaded(tmp_path_factory, make_record, label, state, esjd):
    path = tmp_path_factory.getbasetemp() / "round trip #1 %3F&.mcmc"
    records = {label: make_record(names=[label, "θ[1]"], state=state, esjd=esjd)}
    write_session(path, records, overwrite=True)
    assert bits(read_session(path)) == bits(records)


def test_runs_of_any_size_and_layout_come_back_in_order(tmp_path, make_record):
    long = make_record(length=50_000)
    strided = dataclasses.replace(
        long, draws=np.asfortranarray(long.draws)[:, ::3], log_density=long.log_density[:, ::3]
    )
    records = {"long": long, "ended in warm-up": make_record(length=0), "a view": strided}
    write_session(tmp_path / "runs.mcmc", records)
    loaded = read_session(tmp_path / "runs.mcmc")
    assert bits(loaded) == bits(records)
    assert loaded["long"].draws.flags.writeable


def test_numpy_scalars_and_tuples_become_plain(tmp_path, make_record):
    record = make_record(steps=np.int64(80), state={"a": (np.bool_(True), np.float32("inf"))})
    write_session(tmp_path / "run.mcmc", {"run": record})
    loaded = read_session(tmp_path / "run.mcmc")["run"]
    assert bits([loaded.steps, loaded.state["a"]]) == bits([80, [True, float("inf")]])


def test_a_new_kind_of_record_needs_only_to_be_listed(tmp_path, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setitem(database.KINDS, "estimate", Estimate)
        write_session(tmp_path / "new.mcmc", {"evidence": Estimate(1.0, 0.5)})
        assert read_session(tmp_path / "new.mcmc") == {"evidence": Estimate(1.0, 0.5)}
    with pytest.raises(FileError, match=r"newer version.*'estimate'"):
        read_session(tmp_path / "new.mcmc")


def test_entries_are_strict_json(saved):
    [(entry,)] = query(saved, "SELECT entry FROM records")
    assert json.loads(entry, parse_constant=pytest.fail)["record"]["method"] == "adaptive"


@pytest.mark.parametrize("value", [print, np.array([None]), {1: 2}])
def test_a_failed_save_keeps_the_old_file(saved, make_record, value):
    before = saved.read_bytes()
    with pytest.raises(TypeError, match="plain data"):
        write_session(saved, {"run": make_record(state={"value": value})}, overwrite=True)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_file_is_replaced_only_when_asked(tmp_path, make_record):
    path = tmp_path / "thesis.tex"
    path.write_text("three years")
    with pytest.raises(FileError, match=r"thesis\.tex already exists"):
        write_session(path, {"run": make_record()})
    assert path.read_text() == "three years"
    write_session(path, {"run": make_record()}, overwrite=True)
    assert list(read_session(path)) == ["run"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (".", "is a folder"),
        ("no/run.mcmc", "no folder"),
        pytest.param("x" * 300, "too long", marks=posix_only, id="long name"),
    ],
)
def test_an_unwritable_path_is_known_beforehand(tmp_path, name, cause):
    with pytest.raises(FileError, match=cause):
        check_writable(tmp_path / name, overwrite=True)


@pytest.mark.parametrize("kept", [5, 50, 100, 4096, 50_000, -4096, -1])
def test_truncated(saved, kept):
    saved.write_bytes(saved.read_bytes()[:kept])
    with pytest.raises(FileError, match=r"run\.mcmc: it is truncated"):
        read_session(saved)


@pytest.mark.parametrize(
    ("contents", "cause"), [(b"", "is empty"), (b"a,b\n1,2\n" * 50, "not a session file")]
)
def test_not_a_session(tmp_path, contents, cause):
    (tmp_path / "file").write_bytes(contents)
    with pytest.raises(FileError, match=cause):
        read_session(tmp_path / "file")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("PRAGMA application_id = 7", "not a session file"),
        ("PRAGMA user_version = 99", "newer version"),
        ("UPDATE chunks SET data = zeroblob(length(data))", "damaged"),
        ("DELETE FROM chunks WHERE rowid = 3", "damaged"),
        ("UPDATE records SET entry = replace(entry, '0.234', '0.235')", "damaged"),
        ("UPDATE records SET label = '1'", "damaged"),
        ("DROP TABLE records", "damaged"),
    ],
)
def test_an_altered_database(saved, change, cause):
    query(saved, change)
    with pytest.raises(FileError, match=cause):
        read_session(saved)


@posix_only
def test_a_name_that_looks_like_a_uri(tmp_path, make_record):
    write_session(tmp_path / "file:run?mode=ro", {"run": make_record()})
    assert list(read_session(tmp_path / "file:run?mode=ro")) == ["run"]


def test_reading_a_missing_file_does_not_create_it(tmp_path):
    with pytest.raises(FileError, match="No such file"):
        read_session(tmp_path / "absent.mcmc")
    assert not list(tmp_path.iterdir())


def test_a_file_of_version_1_still_opens():
    """Users have files like this one, so it must never be written afresh to suit a change."""
    record = read_session(Path(__file__).with_name("version-1.mcmc"))["fixed"]
    assert (record.names, record.plan["seed"], record.draws.shape) == (["x1"], 1, (2, 10, 1))
    assert record.draws[1, -1, 0] == 1.5266009978108455
