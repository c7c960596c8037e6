"""The logs of BEAST, MrBayes and RevBayes that Tracer reads: tabs, and a first column of steps."""

from pathlib import Path

import numpy as np

from core.formats.readers.contents import Chain, Contents
from core.formats.readers.lines import cells_of, head_of
from core.formats.readers.numbers import Layout, read_numbers

SUFFIXES = (".log", ".p")
STEP_COLUMNS = ("sample", "state", "gen", "iteration")


def read(path: Path) -> Contents | None:
    if path.suffix.lower() not in SUFFIXES:
        return None
    head = head_of(path)
    # MrBayes begins with [ID: ...].
    number, header = next((each for each in head.lines if not each[1].startswith("[")), (0, ""))
    names = cells_of(header, "\t")
    if len(names) < 2 or names[0].lower() not in STEP_COLUMNS:
        return None
    numbers = read_numbers(path, head, Layout(names, "\t", number + 1))
    table, notices = numbers.table, numbers.notices
    if np.any(np.diff(table[:, 0]) <= 0):
        notices.append(f"Column {names[0]!r} does not always rise: are several runs joined here?")
    columns = [(name, column) for column, name in enumerate(names) if column]
    return Contents("Tracer log", columns, [Chain(table, np.arange(len(table)))], notices)
