"""GetDist's weighted text, as CosmoMC and MontePython write it, with .paramnames beside it."""

import re
from pathlib import Path

import numpy as np

from core.formats.getdist import CHAINS_COMMENT
from core.formats.readers.contents import Contents, UnreadableError, numbered_names
from core.formats.readers.lines import COMMENT, Head, head_of, numbered_lines
from core.formats.readers.numbers import Layout, read_numbers
from core.formats.readers.weights import expanded

LEADING = ["weight", "minus log posterior"]


def read(path: Path) -> Contents | None:
    if path.suffix.lower() != ".txt":
        return None
    head = head_of(path)
    count = _chains_exported(head)
    labels: dict[str, str] = {}
    if names_file := _names_file(path):
        lines = (line for _, line in numbered_lines(names_file) if not COMMENT.match(line))
        entries = [[*line.split(maxsplit=1), ""] for line in lines]
        names = [name.removesuffix("*") for name, *_ in entries]  # a star marks a derived one
        for name, (_, label, *_) in zip(names, entries, strict=True):
            if latex := label.partition("#")[0].strip():
                labels[name] = f"${latex}$"
    elif count:
        names = numbered_names(len(head.first.split()) - len(LEADING))
    else:
        return None
    numbers = read_numbers(path, head, Layout([*LEADING, *names]))
    if count and len(numbers.table) % count:
        raise UnreadableError(f"its {len(numbers.table):,} rows are not {count} equal chains")
    chains = [expanded(table) for table in np.split(numbers.table, count or 1)]
    columns = [(name, column) for column, name in enumerate(names, len(LEADING))]
    return Contents("GetDist", columns, chains, numbers.notices, labels)


def _chains_exported(head: Head) -> int:
    """How many chains one of our own exports holds, and 0 for any other file."""
    for comment in head.comments:
        if match := re.fullmatch(re.escape(CHAINS_COMMENT) + r"(\d+)", f"#{comment}"):
            return int(match[1])
    return 0


def _names_file(path: Path) -> Path | None:
    """The chains of root.paramnames are root.txt, root_1.txt or root.1.txt."""
    roots = [path.stem, re.sub(r"[._]\d+$", "", path.stem)]
    files = (path.with_name(f"{root}.paramnames") for root in roots)
    return next((file for file in files if file.is_file()), None)
