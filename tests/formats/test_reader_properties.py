import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_array_equal

from core.errors import FileError
from core.formats.exports import export_runs
from core.formats.readers.joining import read_chain_files

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)

numbers = st.floats(allow_nan=False, allow_infinity=False)
shapes = st.tuples(st.integers(1, 3), st.integers(3, 8), st.integers(1, 3))
draws = hnp.arrays(float, shapes, elements=numbers)
# Each begins with a Greek letter, so that none is a number or a counter's name.
names = st.lists(
    st.text("aZ1_[].é", max_size=4).map("θ".__add__), min_size=3, max_size=3, unique=True
)


@pytest.mark.parametrize("suffix", [".csv", ".nc", ".npz"])
@seeded
@given(draws=draws, names=names)
def test_any_export_reads_back_to_the_last_bit(tmp_path_factory, make_record, suffix, draws, names):
    chains, length, dim = draws.shape
    path = tmp_path_factory.getbasetemp() / f"mes tirages é{suffix}"
    export_runs(path, {"run": make_record(names[:dim], chains, length, draws=draws)}, True)
    found = read_chain_files(path)
    assert found.names == names[:dim]
    assert_array_equal(found.draws, draws)


@seeded
@given(
    draws=draws,
    delimiter=st.sampled_from(",;\t| "),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    random=st.randoms(use_true_random=False),
)
def test_a_table_in_any_dialect_and_row_order(
    tmp_path_factory, draws, delimiter, ending, encoding, random
):
    rows = [[*place, *draws[place].tolist()] for place in np.ndindex(draws.shape[:2])]
    random.shuffle(rows)
    rows.sort(key=lambda row: row[0])
    header = ["chain", "draw", *"αβγ"[: draws.shape[2]]]
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    lines = [delimiter.join(map(str, row)) + ending for row in [header, *rows]]
    path.write_bytes("".join(lines).encode(encoding))
    assert_array_equal(read_chain_files(path).draws, draws)


# HDF5 has its own tests, in test_hdf5_damage.py.
@pytest.mark.parametrize("suffix", [".csv", ".txt", ".npz", ".npy"])
def test_a_damaged_file_is_read_or_refused(tmp_path, make_record, suffix):
    path, record = tmp_path / f"run{suffix}", make_record(length=5, warmup=0)
    if suffix == ".npy":
        np.save(path, record.draws)
    else:
        export_runs(path, {"run": record})
    whole, rng, refusals = np.fromfile(path, np.uint8), np.random.default_rng(1), []
    for _ in range(200):
        damaged = whole.copy()
        damaged[rng.integers(len(whole), size=3)] = rng.integers(128, size=3)
        damaged.tofile(path)
        try:
            assert read_chain_files(path).draws.size
        except FileError as error:
            refusals.append(str(error))
    assert refusals
    assert all(path.name in refusal for refusal in refusals)
