import csv
import io

import pytest

import core


def as_a_spreadsheet_saves(text):
    """Semicolons, decimal commas, rows padded to one width, a byte-order mark and CRLF."""
    lines = text.splitlines()
    mark = "\t" if "\t" in text else "," if "," in lines[-1] else " "
    cells = [[c for c in row if c] for row in csv.reader(lines, delimiter=mark)]
    cells = [[c.replace(".", ",") if c[-1].isdigit() else c for c in row] for row in cells]
    saved, width = io.StringIO(), max(map(len, cells))
    csv.writer(saved, delimiter=";").writerows(row + [""] * (width - len(row)) for row in cells)
    return "\ufeff" + saved.getvalue()


@pytest.fixture(params=[str, as_a_spreadsheet_saves], ids=["as written", "from a spreadsheet"])
def save(request):
    return request.param


@pytest.fixture
def read(tmp_path):
    """Writes files by name, and reads the first, or whatever `given` names."""

    def read_texts(texts, given=None, **keywords):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
        return core.read_chains(tmp_path / (given or next(iter(texts))), **keywords)

    return read_texts
