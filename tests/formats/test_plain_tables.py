import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_array_equal

from core.errors import FileError, InputError
from core.formats.readers.joining import read_chain_files

DRAWS = np.random.default_rng(1).normal(size=(2, 30, 2)).round(5)
ONE_CHAIN = pd.DataFrame(DRAWS[0], columns=["mu", "tau"])
LONG = pd.DataFrame(
    [[chain, draw, *DRAWS[chain, draw]] for chain, draw in np.ndindex(2, 30)],
    columns=["chain", "draw", "mu", "tau"],
)
CLEAN = LONG.to_csv(index=False)


@pytest.fixture
def read(tmp_path):
    def read_text(text, **keywords):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_chain_files(path, **keywords)

    return read_text


AS_SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": LONG.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": LONG.to_csv(index=False, decimal=","),
    "tabs": LONG.to_csv(index=False, sep="\t"),
    "aligned with spaces": LONG.to_string(index=False) + "\n",
    "spaces after commas": CLEAN.replace(",", ", "),
    "all quoted": LONG.to_csv(index=False, quoting=1),
    "CRLF and a byte-order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank rows": CLEAN.replace("\n1,0,", "\n\n,,,\n1,0,") + "\n\n",
    "a title": "Run 7 of 2024,,,\n\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "no last line end": CLEAN.rstrip(),
    "pandas' index": LONG.to_csv(),
    "a named index": LONG.to_csv(index_label="id"),
    "R's row names": LONG.to_csv(index_label=False, sep=" ", quoting=2),
    "a commented header": "# " + CLEAN,
    "named chains": LONG.assign(chain=np.repeat(["left", "right"], 30)).to_csv(index=False),
    "interleaved chains": LONG.sort_values(["draw", "chain"]).to_csv(index=False),
    "sorted by a parameter": LONG.sort_values("mu").to_csv(),
    "no chain column": LONG.drop(columns="chain").to_csv(index=False),
    "no draw column": LONG.drop(columns="draw").to_csv(index=False),
    "R's posterior": LONG.rename(columns={"chain": ".chain", "draw": ".iteration"})
    .assign(**{".draw": range(60), "lp__": -1.5})
    .to_csv(index=False),
    "a column of text": LONG.assign(day="2024-01-31", diverging=False).to_csv(index=False),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_as_people_save_it(read, form):
    chains = read(AS_SAVED[form])
    assert chains.names == ["mu", "tau"]
    assert_array_equal(chains.draws, DRAWS)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (ONE_CHAIN.to_csv(index=False, header=False), ["x1", "x2"]),
        (ONE_CHAIN.to_csv(header=False), ["x1", "x2"]),
        (pd.DataFrame(DRAWS[0]).to_csv(), ["0", "1"]),
        (pd.DataFrame(DRAWS[0]).to_csv(index=False), ["0", "1"]),
        (ONE_CHAIN[["mu"]].to_csv(index=False, sep=";", decimal=","), ["mu"]),
    ],
    ids=["no header", "an index alone", "numbered", "numbered, no index", "one column of commas"],
)
def test_one_chain(read, text, names):
    chains = read(text)
    assert chains.names == names
    assert_array_equal(chains.draws, DRAWS[:1, :, : len(names)])


def test_a_parameter_may_be_named_like_a_counter(read):
    table = ONE_CHAIN.assign(state=np.arange(30) // 2 % 3, step=DRAWS[1, :, 0])
    assert read(table.to_csv(index=False)).names == ["mu", "tau", "state", "step"]


def test_a_parameter_named_weight_does_not_pass_unremarked(read):
    chains = read(ONE_CHAIN.assign(weight=DRAWS[1, :, 0]).to_csv(index=False))
    assert chains.names == ["mu", "tau", "weight"]
    assert "weight is read as a parameter" in chains.notices[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of numbers"),
        ("mu,tau\n", "no rows of numbers"),
        ("mu,tau\n1.5,2.5\n1.5,NA\n1.5,2.5\n", "line 3 has 'NA' in column 'tau'"),
        ("mu,tau\n,2.5\n1.5,2.5\n1.5,2.5\n", "line 2 has nothing in column 'mu'"),
        ("mu,tau\n1.5\n1.5,2.5\n1.5,2.5\n", "line 2 has 1 values"),
        ("mu,tau\n1.5,2.5\n#N/A,2.5\n1.5,2.5\n", "line 3 has '#N/A'"),
        ("mu,tau\n1.5,2%\n1.5,3%\n", "line 2 has '2%'"),
        ("mu;tau\n1,5;2,5\n1.5;2,5\n", "line 3 has '1.5'"),
        ("mu\ttau\n1,234\t5\n2,345\t6\n", "decimals or thousands"),
        ("1,5\n2,25\n", "one number or two"),
        ("mu,tau\n1,5,2,5\n1,25,2,75\n", "line 1 has 2 names"),
        ("mu,tau\n1.5,\n2.5,\n", "line 1 has 2 names"),
        ("mu,tau\nm,kg\n1.5,2.5\n", "both look like headers"),
        ("mu,mu\n1.5,2.5\n", "several columns are named mu"),
        (CLEAN + CLEAN, "line 62 has 'chain'"),
        (CLEAN + "1,29,0.5,0.5\n", "draw 29 comes twice"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_faulty_or_ambiguous_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(FileError, match=rf"table\.csv: .*{cause}"):
        read(text)


@pytest.mark.parametrize("ending", ["1,30", "1,30,0.12345,", "1,30,0.12345,-", "1,30,0.12345,0."])
def test_a_half_written_last_line_is_left_out(read, ending):
    chains = read(CLEAN + ending)
    assert_array_equal(chains.draws, DRAWS)
    assert chains.notices == ["table.csv: Line 62, the last, is half written and is left out."]


@pytest.mark.parametrize(("burn_in", "first"), [(10, 10), (0.5, 15), (1.0, 1)])
def test_burn_in(read, burn_in, first):
    assert_array_equal(read(CLEAN, burn_in=burn_in).draws, DRAWS[:, first:])


@pytest.mark.parametrize("burn_in", [-1, 1.5, 30, "ten", float("nan")])
def test_a_wrong_burn_in(read, burn_in):
    with pytest.raises(InputError, match=r"burn.in"):
        read(CLEAN, burn_in=burn_in)


def test_files_are_joined_by_name_and_cut_to_the_shortest(tmp_path):
    paths = [tmp_path / name for name in ["a.csv", "b.csv", "c.csv"]]
    ONE_CHAIN.to_csv(paths[0])
    pd.DataFrame(DRAWS[1, :20, ::-1], columns=["tau", "mu"]).to_csv(paths[1])
    ONE_CHAIN[["mu"]].to_csv(paths[2])
    chains = read_chain_files(paths[:2])
    assert_array_equal(chains.draws, DRAWS[:, :20])
    assert "cut to its first 20" in chains.notices[0]
    with pytest.raises(FileError, match="only one of them has tau"):
        read_chain_files(paths)


def test_reading_takes_under_three_times_the_arrays_memory(tmp_path):
    row = ",".join(["0.123456789"] * 20)
    (tmp_path / "large.csv").write_text(f"{row}\n" * 30_000)
    tracemalloc.start()
    try:
        draws = read_chain_files(tmp_path / "large.csv").draws
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 3 * draws.nbytes


def test_a_file_too_large_for_memory_is_refused_before_it_is_parsed(read, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    with pytest.raises(FileError, match="GB of memory"):
        read(CLEAN + "a fault,that,is never,reached\n")
