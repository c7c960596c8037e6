import numpy as np
import openpyxl
import pandas as pd
import pytest

import core

T, Y = [0.5, 1.0, 1.5, 2.0], [1234.5, -2.25, 3.0, 0.001]
SAVED = {
    "plain": "t,y\n0.5,1234.5\n1,-2.25\n1.5,3\n2,1e-3",
    "Windows": "\ufefft,y\r\n0.5,1234.5\r\n1,-2.25\r\n\r\n1.5,3\r\n2,0.001\r\n,\r\n",
    "German": "sep=;\nVersuch 3;\n;\nt;y\n0,5;1.234,5\n1;-2,25\n1,5;3\n2;1,0E-03\n",
    "French": "t\ty\n0,5\t1\u202f234,5\n1\t−2,25\n1,5\t3\n2\t0,001\n",
    "quoted": '"t","y"\n"0.5","1,234.5"\n1,-2.25\n1.5,3\n2,.001\n',
    "NumPy": "# t y\n0.5 1234.5\n1   -2.25\n1.5 3\n2 0.001\n",
    "units": "t,y\ns,mV\n0.5,1234.5\n1,-2.25\n1.5,3\n2,0.001\nEnd of data\n",
    "settings": "Gain,2\nt,y\n0.5,1234.5\n1,-2.25\n1.5,3\n2,0.001\n",
    "total": "id,t,y\na,0.5,1234.5\nb,1,-2.25\nc,1.5,3\nd,2,0.001\nTotal,5,1235.251\n",
    "notes": ',t,y,note\n0,0.5,1234.5\n1,1,-2.25,"a, b"\n2,1.5,3\n3,2,0.001,\n',
}


def columns(source):
    table = core.read_table(source)
    return table["t"].tolist(), table["y"].tolist()


@pytest.mark.parametrize("way", SAVED)
def test_the_same_numbers_however_they_are_saved(way, tmp_path):
    (tmp_path / "data.csv").write_bytes(SAVED[way].encode())
    assert columns(tmp_path / "data.csv") == (T, Y)


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("run 2")
    for row in [
        ["Decay"],
        [],
        [None, "t", "y"],
        *([None, *pair] for pair in zip(T, Y, strict=True)),
    ]:
        sheet.append(row)
    book.save(tmp_path / "data.xlsx")
    table = core.read_table(tmp_path / "data.xlsx")
    assert columns(table) == (T, Y)
    assert table.rows.tolist() == [4, 5, 6, 7]
    assert "'run 2'" in table.notices[0]


def test_frames_and_dicts():
    frame = pd.DataFrame({"t": T, "y": pd.array(Y, dtype="Float64"), "n": [*"abcd"]})
    assert columns(frame) == columns({"t": T, "y": Y}) == columns(frame.to_records()) == (T, Y)
    assert core.read_table(frame).numeric == ["t", "y"]
    gaps = {"y": pd.array([1, None], dtype="Int64"), "t": np.ma.array([1, 2], mask=[0, 1])}
    np.testing.assert_equal(columns(gaps), ([1, np.nan], [1, np.nan]))
    with pytest.raises(core.InputError, match="not a finite number"):
        core.read_table(pd.DataFrame({"t": pd.date_range("2020-01-01", periods=3)}))["t"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b't,y\n1,"1,234"\n2,"2,500"\n3,17\n', "row 2 .* decimals or thousands"),
        (b"t;y\n0,5;1.234\n1,5;2.500\n2,5;17\n", "row 2 .* decimals or thousands"),
        (b"t,y\n1,2,5\n2,3,5\n3,4,5\n", "row 2 has 3 values"),
        (b"t,y\n1,2.x\n2,3\n3,4\n4,5\n", "row 2 has '2.x'"),
        (b"t;y\n1;2.5\n2;3,5\n3;4.5\n", "row 3 has '3,5'"),
        (b"t,y,y\n1,2,3\n2,3,4\n", "two columns are called 'y'"),
        (b"t,y,T \xb0C\n1,2,3\n2,3,4\n", "not UTF-8"),
        (b"", "no rows of numbers"),
    ],
)
def test_what_is_ambiguous_is_refused_by_its_cause(content, cause, tmp_path):
    (tmp_path / "data.csv").write_bytes(content)
    with pytest.raises(core.FileError, match=cause):
        columns(tmp_path / "data.csv")


def test_missing_values_drop_a_row_only_in_the_columns_used(tmp_path):
    (tmp_path / "data.tsv").write_text(
        "t\ty\tz\n1\t2.1\t\n2\t\t1\n3\t6.2\t\nNA\t8\t1\n5\t9.9\t\n6\t12.3\t1\n"
    )
    fit = core.from_formula("y ~ a * t", tmp_path / "data.tsv").fit
    assert fit["rows"].tolist() == [2, 4, 6, 7]
    assert "2 (rows 3 and 5)" in fit["notices"][0]
