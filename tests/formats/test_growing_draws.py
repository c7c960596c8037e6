"""A checkpoint does not read the draws that it has stored, and is right whatever the run does."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from core.formats.session import database
from core.formats.session.checkpoint import Checkpoint
from core.formats.session.packing import CHUNK_BYTES
from core.results.trace import DrawStore

CHAINS, WIDTH, CAPACITY = 2, 8, 400_000


def grown(store, count, seed):
    values = np.random.default_rng(seed).standard_normal((CHAINS, count, WIDTH))
    return store.extended(values, values[:, : count if store.thin > 1 else 0], count, CAPACITY)


def fresh(count, seed=0):
    return grown(DrawStore.empty(CHAINS, WIDTH), count, seed)


@pytest.fixture
def checkpoint(tmp_path):
    with Checkpoint(tmp_path / "run.mcmc") as opened:
        yield opened


@pytest.fixture
def write(checkpoint, make_record):
    def write(values, label="run", **fields):
        draws = {"draws": values[:, :, :-1], "log_density": values[:, :, -1]}
        names = [f"x{index}" for index in range(values.shape[2] - 1)]
        checkpoint.write(label, make_record(names, len(values), **draws, **fields))

    return write


@pytest.fixture
def check(checkpoint, write):
    def check(values, label="run"):
        write(values, label)
        record = checkpoint.stored()[label]
        assert_array_equal(np.dstack([record.draws, record.log_density]), values)

    return check


def test_only_the_end_of_each_chain_is_read(write, monkeypatch):
    store, sizes, digest_of = fresh(100_000), [], database.digest_of
    write(store.values)
    monkeypatch.setattr(
        database, "digest_of", lambda data: sizes.append(len(data)) or digest_of(data)
    )
    write(grown(store, 10, 1).values)
    assert sum(sizes) < 2 * CHAINS * CHUNK_BYTES < store.values.nbytes / 10


def test_growing_thinning_and_starting_again(check):
    store = fresh(6000)
    for seed in range(1, 7):
        check((store := grown(store, 7001, seed)).values)
    check(store.latter_half().values)
    check(store.values[:, :10_000])
    check(store.values[:, ::2])
    check(store.values[:, :, :5])
    check(store.values, "another")
    check((store := store.coarser(2)).values)
    check(grown(store, 9000, 7).values)


def test_two_futures_of_one_store_are_told_apart(check):
    store = fresh(20_000)
    check(grown(store, 10_000, 1).values)
    check(grown(store, 10_000, 2).values)


def test_memory_that_is_used_again_is_read_again(check):
    for seed in range(6):
        check(fresh(10_000, seed).values)


def test_any_other_array_may_change_in_place(check):
    values = fresh(20_000).values.copy()
    check(values)
    values[0, 0] += 1
    check(values)


def test_chunks_that_left_the_file_are_written_again(write, check):
    check((store := fresh(20_000)).values)
    store = grown(store, 20_000, 1)
    with pytest.raises(TypeError):
        write(store.values, state={"code": print})
    check(store.values)
    check(fresh(10).values)
    check(store.values)
