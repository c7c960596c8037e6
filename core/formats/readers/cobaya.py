"""Cobaya's weighted text: one chain, under a comment that names the columns."""

import re
from pathlib import Path

from core.formats.readers.contents import Contents
from core.formats.readers.lines import head_of
from core.formats.readers.numbers import Layout, read_numbers
from core.formats.readers.weights import expanded

BOOKKEEPING = re.compile(r"weight|minuslogpost|(minuslogprior|chi2)(__.*)?")


def read(path: Path) -> Contents | None:
    head = head_of(path)
    for names in map(str.split, head.comments):
        if names[:2] == ["weight", "minuslogpost"]:
            numbers = read_numbers(path, head, Layout(names))
            columns = [
                (name, at) for at, name in enumerate(names) if not BOOKKEEPING.fullmatch(name)
            ]
            return Contents("Cobaya", columns, [expanded(numbers.table)], numbers.notices)
    return None
