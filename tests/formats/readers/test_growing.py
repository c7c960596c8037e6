"""Files that are still being written read as they would if they were opened afresh."""

import gzip
import os
import pickle
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import core
from core.formats.readers import growing
from core.formats.session import database, lock

DRAWS = np.random.default_rng(1).normal(size=(600, 2))
STAN = "# stan_version_major = 2\n# save_warmup = 1\n# num_warmup = 300\nlp__,divergent__,a,b\n"


def rows(pattern, draws=DRAWS):
    return [pattern.format(n=n, a=a, b=b, w=1 + n % 3) for n, (a, b) in enumerate(draws)]


def fortran(lines):
    return [line.replace("e", "D") for line in lines]


STAN_ROWS = rows("-1.5,0,{a:.6f},{b:.6f}\n")
TEXTS = {
    "plain.csv": ["\ufeffµ,b\r\n", *rows("{a:.6f},{b:.6f}\r\n")],
    "commas.csv": ["a;b\n", *(row.replace(".", ",") for row in rows("{a:.6f};{b:.6f}\n"))],
    "stan.csv": [STAN, *STAN_ROWS[:300], "# Adaptation terminated\n", *STAN_ROWS[300:]],
    "beast.log": ["# BEAST\nSample\ta\tb\n", *rows("{n}\t{a:.6f}\t{b:.6f}\t\n")],
    "cobaya.1.txt": ["# weight minuslogpost a b\n", *rows("{w} {b:.3f} {a:.6f} {b:.6f}\n")],
    "late.txt": ["a b\n", *rows("{a:.6e} {b:.6e}\n")[:400], *fortran(rows("{a:.6e} {b:.6e}\n"))],
    "named.csv": ["chain,a\n", *(f"{'xy'[n % 2]},{a:.6f}\n" for n, a in enumerate(DRAWS[:, 0]))],
    "long.csv": ["draw,variable,value\n", *rows("{n},a,{a:.6f}\n{n},b,{b:.6f}\n")],
}


def append(path, text):
    with path.open("ab") as file:
        file.write(text.encode())


def opened(path, lines):
    path.write_bytes("".join(lines).encode())
    (file,) = core.open_chain_files(path)
    return file


def draws_of(file):
    assert not file.problem
    return core.join_chains([file]).draws


@pytest.mark.parametrize("name", TEXTS)
def test_a_growing_file_gives_the_draws_of_its_whole_lines(tmp_path, monkeypatch, name):
    monkeypatch.setattr(growing, "BLOCK_BYTES", 1000)
    lines, path, whole = TEXTS[name], tmp_path / name, tmp_path / f"whole-{name}"
    file, written = opened(path, lines[:251]), len("".join(lines[:251]))
    for count in (351, 353, 521, len(lines) - 2):
        # The next line lacks only its last digit, and so looks whole.
        text = "".join(lines[:count]) + lines[count].split("\n")[0].rstrip()[:-1]
        append(path, text[written:])
        file, written = file.refreshed(), len(text)
        whole.write_bytes("".join(lines[:count]).encode())
        assert_array_equal(draws_of(file), core.read_chains(whole).draws)
    assert file.refreshed() is file


def test_only_new_lines_are_parsed_and_earlier_readings_stay(tmp_path, monkeypatch):
    lines, parsed, loadtxt = TEXTS["beast.log"], [], np.loadtxt
    first = opened(path := tmp_path / "a.log", lines[:501])
    monkeypatch.setattr(
        np, "loadtxt", lambda *a, **k: parsed.append(loadtxt(*a, **k)) or parsed[-1]
    )
    append(path, "".join(lines[501:508]))
    assert first.refreshed().length == 507
    assert sum(map(len, parsed)) == 7
    assert_array_equal(draws_of(first)[0], DRAWS[:500].round(6))


@pytest.mark.parametrize("count", [100, 300, 600])
@pytest.mark.parametrize("by_renaming", [False, True])
def test_a_file_that_is_written_afresh_is_read_afresh(tmp_path, count, by_renaming):
    pattern = "{a:+.6f},{b:+.6f}\n"
    file = opened(path := tmp_path / "a.csv", ["a,b\n", *rows(pattern, DRAWS[:300])])
    other = tmp_path / "new.csv" if by_renaming else path
    other.write_text("".join(["a,b\n", *rows(pattern, -DRAWS[:count])]))
    os.utime(other, ns=(0, file.stamp.modified + 1))
    other.replace(path)
    assert_array_equal(draws_of(file.refreshed())[0], -DRAWS[:count].round(6))


def test_a_fault_is_named_by_its_line_and_the_last_draws_are_kept(tmp_path):
    lines = TEXTS["beast.log"]
    file = opened(path := tmp_path / "a.log", lines[:301])
    append(path, "\n" + lines[301] + "301\toops\t1\n")
    file = file.refreshed()
    assert (file.length, file.problem[:19]) == (300, "line 305 has 'oops'")
    path.unlink()
    file = file.refreshed()
    assert file.problem
    assert core.join_chains([file]).draws.shape == (1, 300, 2)
    path.write_text("".join(lines))
    assert_array_equal(draws_of(file.refreshed())[0], DRAWS.round(6))


def test_files_that_cannot_be_added_to_are_read_whole(tmp_path):
    np.save(array := tmp_path / "a.npy", DRAWS)
    (mac := tmp_path / "mac.csv").write_bytes("".join(rows("{a:.6f},{b:.6f}\r")).encode())
    (packed := tmp_path / "a.log.gz").write_bytes(
        gzip.compress("".join(TEXTS["beast.log"]).encode())
    )
    files = core.open_chain_files([array, mac, packed])
    array.write_bytes(b"")  # which would kill a process that had it mapped
    for file in files:
        assert_array_equal(draws_of(file)[0].round(6), DRAWS.round(6))


def test_opening_waits_for_draws_and_refuses_what_will_never_have_any(tmp_path):
    assert "no draws" in opened(tmp_path / "stan.csv", TEXTS["stan.csv"][:100]).problem
    (side := tmp_path / "a.paramnames").write_text("a\n")
    assert len(core.open_chain_files([tmp_path / "stan.csv", side])) == 1
    with pytest.raises(core.FileError, match="holds no posterior"):
        core.open_chain_files(side)
    with pytest.raises(core.FileError, match="no rows of numbers"):
        opened(tmp_path / "junk.csv", ["some words\n"])


def test_each_file_may_have_a_burn_in_of_its_own(tmp_path):
    paths = [tmp_path / "1.npy", tmp_path / "2.npy"]
    np.save(paths[0], DRAWS[:100])
    np.save(paths[1], DRAWS[100:300])
    chains = core.read_chains(paths, burn_in=[0.29, 0.5])
    assert_array_equal(chains.draws, [DRAWS[29:100], DRAWS[200:271]])
    assert "29 of 1.npy, 100 of 2.npy" in " ".join(chains.notices)
    assert pickle.loads(pickle.dumps(chains)).verdict == chains.verdict
    with pytest.raises(core.InputError, match=r"none of the 100 draws of 1\.npy"):
        core.read_chains(paths, burn_in=[100, 100])
    with pytest.raises(core.InputError, match="1 values for 2 files"):
        core.read_chains(paths, burn_in=[1])


def test_a_files_density_and_acf_are_those_of_its_process(tmp_path):
    noise, series = np.random.default_rng(1).normal(size=40_000), [0.0]
    for each in noise:
        series.append(0.8 * series[-1] + 0.6 * each)
    np.save(tmp_path / "a.npy", np.column_stack([series, np.sign(series)]))
    (file,) = core.open_chain_files(tmp_path / "a.npy")
    marginal = core.files_view({file: 0}, "x1").marginals[file.path]
    x = marginal.density.x
    assert marginal.density.y == pytest.approx(np.exp(-x * x / 2) / np.sqrt(2 * np.pi), abs=0.025)
    assert marginal.acf.y == pytest.approx(0.8**marginal.acf.x, abs=0.04)
    assert core.files_view({file: 0}, "x2").marginals[file.path].is_histogram


def test_a_session_is_followed_by_its_lease_and_only_new_chunks_are_read(tmp_path, monkeypatch):
    path = tmp_path / "run.mcmc"
    core.load(Path(__file__).parents[1] / "version-1.mcmc").save(path)
    file = core.SessionFile(path)
    assert file.is_being_written() is None
    with lock.file_lock(path):
        assert file.is_being_written()
        lease = (tmp_path / ".run.mcmc.lease").read_bytes()
    (dead := tmp_path / ".run.mcmc.lease").write_bytes(lease)
    os.utime(dead, (0, time.time() - 60))
    file = core.SessionFile(path)
    assert file.is_being_written() is False
    os.utime(dead, (0, time.time() - 59))  # touched by a node whose clock is slow
    assert file.is_being_written()

    labels = list(file.load().runs)
    monkeypatch.setattr(database, "_get_chunk", lambda *_: pytest.fail("a chunk was read again"))
    assert list(file.load().runs) == labels
