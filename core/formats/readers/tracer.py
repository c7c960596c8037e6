"""The logs of BEAST, MrBayes and RevBayes that Tracer reads, with a first column of steps."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.diagnostics.wording import listed
from core.formats.readers.contents import Chain, Contents
from core.formats.readers.layout import header_layout, text_columns
from core.formats.readers.row_order import restarts, rows_by_chain
from core.formats.readers.table import CHAIN
from core.formats.readers.text import (
    Head,
    Layout,
    RaggedError,
    Table,
    cells_of,
    head_of,
    read_table,
    uncompressed,
)

SUFFIXES = (".log", ".p")
HEADER = re.compile(r'\s*"?(sample|state|gen|iteration)"?[\s,;|]+\S', re.IGNORECASE)
ELEMENT = re.compile(r"(.+?)(\[\d+\])+")


def read(path: Path) -> Contents | None:
    if uncompressed(path).suffix.lower() not in SUFFIXES:
        return None
    head = head_of(path)
    # MrBayes begins with [ID: ...].
    number, header = next((each for each in head.lines if HEADER.match(each[1])), (0, ""))
    if not header:
        return None
    layout = header_layout(head, number, header)
    try:
        table = read_table(path, head, layout)
    except RaggedError:
        if layout.names[0].lower() != "iteration" or not any(map(ELEMENT.fullmatch, layout.names)):
            raise
        table = _ragged(path, head, layout)
    names, steps, notices = table.layout.names, table.values[:, 0], table.notices

    replicates = [name for name in names if CHAIN.fullmatch(name)][:1]
    replicate = table[replicates[0]] if replicates else None
    rows, remarks = rows_by_chain(len(steps), replicate, steps if len(restarts(steps)) else None)
    if any(np.any(np.diff(steps[each]) <= 0) for each in rows):
        notices.append(f"Column {names[0]!r} does not always rise: are several runs joined here?")
    if texts := [names[at] for at in text_columns(table.layout)]:
        notices.append(f"Left out as text or vectors: {listed(texts)}.")
    columns = [(name, at) for at, name in enumerate(names) if at and name not in texts + replicates]
    chains = [Chain(table.values, each) for each in rows]
    return Contents("Tracer log", columns, chains, notices + remarks)


def _ragged(path: Path, head: Head, layout: Layout) -> Table:
    """RevBayes names the elements that a vector has at first, and it may then grow or shrink.

    So the columns before the vectors are counted from the left, and those after from the right.
    """
    names, delimiter = list(layout.names), layout.delimiter
    vectors = {at: found[1] for at, name in enumerate(names) if (found := ELEMENT.fullmatch(name))}
    first, end = min(vectors), max(vectors) + 1
    # With several vectors, nothing tells whose a cell between them is.
    left = end if len(set(vectors.values())) == 1 else first
    right = len(names) - end

    def aligned(line: str) -> str:
        cells = cells_of(line, delimiter)
        if len(cells) < first + right:
            return line
        split = len(cells) - right
        kept = [*cells[:split], *["nan"] * left][:left] + cells[split:]
        return (delimiter or " ").join(f'"{cell}"' for cell in kept) + "\n"

    kept = [*range(left), *range(end, len(names))]
    converters = {
        new: layout.converters[at] for new, at in enumerate(kept) if at in layout.converters
    }
    layout = replace(layout, names=[names[at] for at in kept], converters=converters)
    table = read_table(path, head, replace(layout, rewrite=aligned))
    lost = f"{listed(names[left:end])} are" if left < end else "elements with no heading are"
    table.notices.append(f"A vector changes its length from row to row, so {lost} left out.")
    return table
