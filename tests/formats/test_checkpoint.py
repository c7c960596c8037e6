import dataclasses
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import core
from core.errors import FileError
from core.formats.session.checkpoint import Checkpoint
from core.formats.session.file import read_session, write_session
from tests.jobs.runs import until

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="deletes a file that is open")

# Commits ever more of a saved run's draws, and prints their number after each commit.
WRITER = """
import dataclasses, itertools, sys
from core.formats.session.checkpoint import Checkpoint
from core.formats.session.file import read_session

whole = read_session(sys.argv[1])["run"]
with Checkpoint(sys.argv[2]) as checkpoint:
    for length in itertools.cycle(range(1000, 50_000, 1000)):
        draws, log_densities = whole.draws[:, :length], whole.log_density[:, :length]
        part = dataclasses.replace(whole, draws=draws, log_density=log_densities, steps=length)
        checkpoint.write("run", part)
        print(length, flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.mcmc"


@pytest.fixture(scope="module")
def whole(make_record):
    return make_record(length=50_000)


@pytest.fixture
def writer(tmp_path_factory, path, whole):
    source = tmp_path_factory.mktemp("source") / "whole.mcmc"
    write_session(source, {"run": whole})

    @contextmanager
    def started(preamble=""):
        command = [sys.executable, "-c", preamble + WRITER, source, path]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, text=True, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    return started


def committed_length(path, whole):
    record = read_session(path)["run"]
    assert_array_equal(record.draws, whole.draws[:, : record.steps])
    return record.steps


def chunks(path):
    with closing(sqlite3.connect(path)) as database:
        return set(database.execute("SELECT rowid, digest FROM chunks"))


def test_records_are_added_and_replaced_in_place(path, make_record):
    with Checkpoint(path) as checkpoint:
        assert checkpoint.stored() == {}
        assert not path.exists()
        checkpoint.write("a", make_record(steps=1))
        checkpoint.write("b", make_record(steps=2))
    with Checkpoint(path) as checkpoint:
        checkpoint.write("a", make_record(steps=3, length=9))
        stored = checkpoint.stored()
    assert [(label, record.steps) for label, record in stored.items()] == [("a", 3), ("b", 2)]
    assert list(path.parent.iterdir()) == [path]


def test_more_draws_write_only_the_last_chunk_of_each_chain(path, whole):
    with Checkpoint(path) as checkpoint:
        checkpoint.write("run", dataclasses.replace(whole, draws=whole.draws[:, :-10]))
        before = chunks(path)
        checkpoint.write("run", whole)
        after = chunks(path)
    assert len(after - before) == len(before - after) == 3


def test_thinning_frees_space_for_later_draws(path, whole):
    sizes = []
    for shift in range(6):
        with Checkpoint(path) as checkpoint:
            checkpoint.write("run", dataclasses.replace(whole, draws=whole.draws + shift))
            checkpoint.write("run", dataclasses.replace(whole, draws=whole.draws[:, ::2]))
        sizes.append(path.stat().st_size)
    assert sizes[-1] < 1.02 * sizes[0]


def test_looking_changes_nothing(path, make_record):
    write_session(path, {"run": make_record()})
    before = path.read_bytes()
    with Checkpoint(path) as checkpoint:
        assert list(checkpoint.stored()) == ["run"]
    assert path.read_bytes() == before


def test_something_else_is_left_alone(path, make_record):
    path.write_text("three years of work")
    with Checkpoint(path) as checkpoint:
        with pytest.raises(FileError, match="not a session"):
            checkpoint.stored()
        with pytest.raises(FileError, match="not a session"):
            checkpoint.write("run", make_record())
    assert path.read_text() == "three years of work"


def test_an_empty_file_holds_nothing_to_lose(path, make_record):
    path.touch()
    with Checkpoint(path) as checkpoint:
        assert checkpoint.stored() == {}
        checkpoint.write("run", make_record())
    assert list(read_session(path)) == ["run"]


def test_a_second_writer_is_refused_until_the_first_leaves(path, make_record):
    first = Checkpoint(path).__enter__()
    first.write("run", make_record())
    with pytest.raises(FileError, match="another run is writing"), Checkpoint(path):
        pass
    with pytest.raises(FileError, match="another run is writing"):
        write_session(path, {}, overwrite=True)
    leaving = threading.Thread(target=first.__exit__)
    leaving.start()
    leaving.join()
    write_session(path, {}, overwrite=True)


def test_a_reader_that_never_leaves_holds_nothing_up(path, make_record):
    with Checkpoint(path) as checkpoint:
        checkpoint.write("run", make_record(steps=1))
        reader = sqlite3.connect(path)
        reader.executescript("BEGIN; SELECT * FROM records;")
        checkpoint.write("run", make_record(steps=2))
    assert read_session(path)["run"].steps == 2
    reader.close()


def test_a_failed_write_leaves_the_commit_before(path, make_record):
    with Checkpoint(path) as checkpoint:
        checkpoint.write("run", make_record(steps=1))
        with pytest.raises(TypeError):
            checkpoint.write("run", make_record(length=99, state={"code": print}))
        assert checkpoint.stored()["run"].steps == 1


def test_a_kill_leaves_a_whole_commit_and_frees_the_file(path, writer, whole):
    for delay in np.random.default_rng(1).uniform(0, 0.1, 4):
        with writer() as process:
            assert process.stdout.readline()
            with pytest.raises(FileError, match="another run"), Checkpoint(path):
                pass
            committed_length(path, whole)
            time.sleep(delay)
        committed_length(path, whole)


def test_a_killed_runs_log_does_not_leak_into_a_new_file(path, writer, make_record):
    with writer() as process:
        assert all(process.stdout.readline() for _ in range(5))
    path.unlink()
    with Checkpoint(path) as checkpoint:
        checkpoint.write("new", make_record())
    assert list(read_session(path)) == ["new"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_leaves_the_last_commit(path, writer, whole):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))"
    with writer(limit) as process:
        lengths, errors = process.communicate()
    assert "FileError: cannot write" in errors
    assert committed_length(path, whole) == int(lengths.split()[-1])
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "remove",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.rename(path.parent.with_name("moved.mcmc")),
        pytest.param(lambda path: shutil.rmtree(path.parent), marks=posix_only),
    ],
    ids=["deleted", "emptied", "moved", "folder deleted"],
)
def test_a_checkpoint_that_has_gone_is_written_again(tmp_path, make_record, whole, remove):
    path = tmp_path / "out" / "run.mcmc"
    path.parent.mkdir()
    write_session(path, {"older": make_record(steps=7), "run": make_record()})
    with Checkpoint(path) as checkpoint:
        checkpoint.write("run", dataclasses.replace(whole, steps=1))
        remove(path)
        checkpoint.write("run", whole)
        with pytest.raises(FileError, match="another run"), Checkpoint(path):
            pass
    assert committed_length(path, whole) == whole.steps
    assert read_session(path)["older"].steps == 7
    assert list(path.parent.iterdir()) == [path]
    for moved in tmp_path.glob("moved.mcmc"):
        assert read_session(moved)["run"].steps == 1


@pytest.mark.parametrize("is_session", [False, True])
@pytest.mark.parametrize("put", [shutil.copyfile, shutil.move])
def test_a_file_put_in_its_place_is_kept_and_so_is_the_run(path, make_record, put, is_session):
    other = path.with_name("other")
    other.write_text("three years of work")
    if is_session:
        write_session(other, {"run": make_record(steps=99)}, overwrite=True)
    theirs = other.read_bytes()
    with Checkpoint(path) as checkpoint:
        checkpoint.write("run", make_record(steps=1))
        put(other, path)
        with pytest.warns(UserWarning, match=r"now writes .*run-2\.mcmc"):
            checkpoint.write("run", make_record(steps=2))
        checkpoint.write("run", make_record(steps=3))
    assert path.read_bytes() == theirs
    assert read_session(path.with_name("run-2.mcmc"))["run"].steps == 3


def test_a_run_whose_checkpoint_is_deleted_ends_with_all_its_draws_on_disk(path):
    job = core.start("normal", "fixed", checkpoint=path, paused=True, seed=1, draws=100)
    job.step(5)
    until(path.exists)
    path.unlink()
    job.resume()
    assert_array_equal(job.wait().draws, core.load(path).runs["fixed"].draws)
