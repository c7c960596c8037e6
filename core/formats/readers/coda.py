"""CODA, from JAGS and BUGS: variables stacked in one column, and an index of their lines."""

import re
from functools import reduce
from pathlib import Path

import numpy as np

from core.formats.readers.contents import Contents, UnreadableError, array_contents
from core.formats.readers.layout import headerless_layout
from core.formats.readers.text import beside, head_of, numbered_lines, read_table, uncompressed

INDEX_LINE = re.compile(r'\s*"?(\S.*?)[\s,;"]+(\d+)[\s,;"]+(\d+)[\s,;"]*')


def is_index(path: Path) -> bool:
    is_so_named = uncompressed(path).name.lower().endswith((".ind", "index.txt"))
    return is_so_named and bool(INDEX_LINE.fullmatch(head_of(path).first))


def read(path: Path) -> Contents | None:
    if (index := _index_of(path)) is None:
        if re.fullmatch(r"codachain\d+\.txt", uncompressed(path).name.lower()):
            raise UnreadableError("its index, CODAindex.txt, is not beside it")
        return None
    head = head_of(path)
    table = read_table(path, head, headerless_layout(head, ["iteration", "value"]))
    names, blocks = [], []
    for number, line in numbered_lines(index):
        if not (entry := INDEX_LINE.fullmatch(line)):
            raise UnreadableError(f"line {number} of {index.name} is not a name and two numbers")
        name, first, last = entry[1], int(entry[2]), int(entry[3])
        is_just_cut = bool(table.notices) and last == len(table.values) + 1
        if not 1 <= first <= last <= len(table.values) + is_just_cut:
            raise UnreadableError(
                f"{index.name} puts {name} on lines {first:,} to {last:,}, "
                f"and it has {len(table.values):,}"
            )
        names.append(name)
        blocks.append(table.values[first - 1 : last])

    # Variables may have been monitored from different iterations, or thinned differently.
    shared = reduce(np.intersect1d, (block[:, 0] for block in blocks))
    if any(len(block) > len(shared) for block in blocks):
        table.notices.append(f"Only the {len(shared):,} iterations of every variable are kept.")
    if any(np.any(np.diff(block[:, 0]) <= 0) for block in blocks):
        raise UnreadableError(
            f"its iterations do not rise within the lines that {index.name} gives"
        )
    draws = np.column_stack([block[np.isin(block[:, 0], shared), 1] for block in blocks])
    return array_contents("CODA", draws[None], names, table.notices)


def _index_of(path: Path) -> Path | None:
    """line1.out has line1.ind or line.ind. CODAchain1.txt and coda1.txt have CODAindex.txt."""
    plain = uncompressed(path)
    root = re.sub(r"(chain)?\d+$", "", plain.stem, flags=re.IGNORECASE)
    match plain.suffix.lower():
        case ".out":
            index = beside(
                path, *(stem + end for stem in (plain.stem, root) for end in (".ind", ".IND"))
            )
        case ".txt" if root != plain.stem:
            index = beside(path, f"{root}index.txt", f"{root}Index.txt")
        case _:
            index = None
    return index if index and is_index(index) else None
