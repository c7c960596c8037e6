"""Sessions without locks, from a second node, in read-only folders, and after a kill."""

import dataclasses
import errno
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from core.errors import FileError
from core.formats.session import database
from core.formats.session.checkpoint import Checkpoint
from core.formats.session.file import read_session, write_session

PREAMBLE = """
import ctypes, dataclasses, os, sys
from core.formats.session.checkpoint import Checkpoint
from core.formats.session.file import read_session
path = sys.argv[1]
"""
# For each line that it is sent, commits one more step and prints their number.
WRITER = """
with Checkpoint(path) as checkpoint:
    run = checkpoint.stored()["run"]
    for _ in sys.stdin:
        run = dataclasses.replace(run, steps=run.steps + 1, draws=run.draws + 1)
        checkpoint.write("run", run)
        print(run.steps, flush=True)
"""
READER = "print(read_session(path)['run'].steps)"


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("needs Linux and a C compiler")
    library = tmp_path_factory.mktemp("shim") / "shim.so"
    source = Path(__file__).with_name("cluster_file_system.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return library


@pytest.fixture
def path(tmp_path, make_record):
    write_session(tmp_path / "run.mcmc", {"run": make_record(steps=0)})
    return tmp_path / "run.mcmc"


@pytest.fixture
def started(shim, path):
    @contextmanager
    def start(script, lock_errno=0, node="first"):
        settings = {"LD_PRELOAD": str(shim), "LOCK_ERRNO": str(lock_errno), "NODE": node}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-c", PREAMBLE + script, path]
        with subprocess.Popen(command, env=os.environ | settings, text=True, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    return start


def commit(writer):
    print(file=writer.stdin, flush=True)
    return int(writer.stdout.readline() or pytest.fail(writer.stderr.read()))


def contents(folder):
    """The lease is left out, since its holder touches it."""
    files = [file for file in folder.iterdir() if file.suffix != ".lease"]
    return {file.name: (file.stat().st_mtime_ns, file.read_bytes()) for file in files}


@pytest.mark.parametrize("lock_errno", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_without_locks_one_writer_works_and_a_killed_one_is_resumed(started, path, lock_errno):
    with started(WRITER, lock_errno) as writer:
        assert commit(writer) == 1
        writer.send_signal(signal.SIGSTOP)
        with started(READER + WRITER, lock_errno) as second:
            steps, errors = second.communicate("\n")
        assert steps == "1\n"
        assert "another run is writing" in errors
    with started(WRITER, lock_errno) as writer:
        assert writer.communicate("\n") == ("2\n", "")
    assert list(path.parent.iterdir()) == [path]


def test_another_node_reads_a_live_session_and_may_not_write_it(started, path):
    with started(WRITER) as writer:
        assert [commit(writer), commit(writer)] == [1, 2]
        before = contents(path.parent)
        with started(READER, node="second") as reader:
            assert reader.communicate() == ("2\n", "")
        assert contents(path.parent) == before
        # No process of another node can be seen.
        with started(
            "import psutil; psutil.Process.open_files = lambda _: []" + WRITER, 0, "b"
        ) as b:
            assert "another run is writing" in b.communicate("\n")[1]
        assert commit(writer) == 3
    assert read_session(path)["run"].steps == 3


def test_a_run_that_was_killed_on_another_node_is_resumed(started):
    short_lease = "import core.formats.session.lock as lock; lock.LEASE_SECONDS = 1.5"
    for steps, node in enumerate(["first", "second"], 1):
        with started(short_lease + WRITER, errno.ENOSYS, node) as writer:
            assert commit(writer) == steps


# Kills a commit at its first change to a file, then one at its second, and so on until one ends.
KILLS = """
import itertools, pathlib, shutil
run = read_session(path)["run"]
for kill_at in itertools.count(1):
    folder = pathlib.Path(path).with_name(str(kill_at))
    folder.mkdir()
    copy = shutil.copy(path, folder)
    if os.fork() == 0:
        with Checkpoint(copy) as checkpoint:
            ctypes.c_int.in_dll(ctypes.CDLL(None), "kill_at").value = kill_at
            checkpoint.write("run", dataclasses.replace(run, steps=1, draws=run.draws + 1))
        os._exit(0)
    if not os.WIFSIGNALED(os.wait()[1]):
        break
"""


def test_a_kill_at_every_write_leaves_a_checkpoint_to_read_and_resume(started, path, make_record):
    old = make_record(steps=0, length=1500)
    write_session(path, {"other": make_record(), "run": old}, overwrite=True)
    with started(KILLS, node=os.uname().nodename) as process:
        assert process.communicate() == ("", "")
    seen = set()
    for file in path.parent.glob("*/run.mcmc"):
        before, records = contents(file.parent), read_session(file)
        assert contents(file.parent) == before
        assert list(records) == ["other", "run"]
        assert_array_equal(records["run"].draws, old.draws + records["run"].steps)
        seen.add((records["run"].steps, "run.mcmc-journal" in before))
        with Checkpoint(file) as checkpoint:
            checkpoint.write("run", dataclasses.replace(checkpoint.stored()["run"], steps=2))
        assert_array_equal(read_session(file)["run"].draws, records["run"].draws)
        assert list(file.parent.iterdir()) == [file]
    assert {(0, True), (1, False)} <= seen


@pytest.fixture
def killed_with_log(path, make_record):
    """As version 0.1.0 leaves a session, with its last commit in the write-ahead log alone."""
    with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(path)) as sqlite:
        sqlite.execute("PRAGMA journal_mode = WAL")
        database.put_record(sqlite, "run", make_record(steps=5))
        for file in path.parent.iterdir():
            shutil.copy(file, folder)
        yield Path(folder, path.name)


@pytest.mark.skipif(sys.platform == "win32", reason="needs permission bits")
@pytest.mark.parametrize("has_index", [True, False])
def test_a_killed_session_is_read_in_a_read_only_folder(killed_with_log, has_index):
    folder = killed_with_log.parent
    if not has_index:
        (folder / "run.mcmc-shm").unlink()
    for file in [*folder.iterdir(), folder]:
        file.chmod(0o555)
    # Root ignores permission bits.
    script = f"{PREAMBLE}os.getuid() or os.setuid(65534)\n{READER}"
    assert subprocess.check_output([sys.executable, "-c", script, killed_with_log]) == b"5\n"


def test_a_log_is_left_alone_by_a_reader_and_folded_in_by_a_writer(killed_with_log, make_record):
    before = contents(killed_with_log.parent)
    assert read_session(killed_with_log)["run"].steps == 5
    assert contents(killed_with_log.parent) == before
    with Checkpoint(killed_with_log) as checkpoint:
        checkpoint.write("more", make_record(steps=6))
    assert list(contents(killed_with_log.parent)) == ["run.mcmc"]
    assert [run.steps for run in read_session(killed_with_log).values()] == [5, 6]


def test_no_space_for_recovery_is_not_called_damage(killed_with_log, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(FileError, match="set TMPDIR"):
        read_session(killed_with_log)


def test_a_reader_that_is_slower_than_the_commits_finishes(path, make_record, monkeypatch):
    whole, get_chunk, reads = make_record(length=400_000), database._get_chunk, []

    def grow():
        length = 300_000 + 10 * len(reads)
        draws, log_density = whole.draws[:, :length], whole.log_density[:, :length]
        checkpoint.write("run", dataclasses.replace(whole, draws=draws, log_density=log_density))

    def overtaken(*arguments):
        reads.append(1)
        assert len(reads) < 1000
        if len(reads) % 30 == 0:  # of some 100 in the file
            grow()
        return get_chunk(*arguments)

    monkeypatch.setattr(database, "_get_chunk", overtaken)
    with Checkpoint(path) as checkpoint:
        grow()
        draws = read_session(path)["run"].draws
    assert np.array_equal(draws, whole.draws[:, : draws.shape[1]])


def test_another_sqlite_program_does_not_roll_back_a_commit(path, make_record, monkeypatch):
    def digest_while_another_reads(data):
        if path.with_name("run.mcmc-journal").exists():
            with closing(sqlite3.connect(path)) as database:
                looks.append(database.execute("PRAGMA user_version").fetchall())
        return digest_of(data)

    digest_of, looks, large = database.digest_of, [], make_record(length=100_000)
    with Checkpoint(path) as checkpoint, monkeypatch.context() as patch:
        patch.setattr(database, "digest_of", digest_while_another_reads)
        checkpoint.write("run", large)
    assert looks
    assert np.array_equal(read_session(path)["run"].draws, large.draws)
