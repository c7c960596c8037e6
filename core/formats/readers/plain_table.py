"""Any table with a row for each draw, with or without columns of chain and draw numbers."""

import re
from pathlib import Path

import numpy as np

from core.arrays import Floats
from core.diagnostics.wording import listed
from core.formats.readers.contents import Chain, Contents, UnreadableError, numbered_names
from core.formats.readers.lines import head_of
from core.formats.readers.numbers import read_numbers
from core.formats.readers.row_order import rows_by_chain
from core.formats.readers.table_layout import Codes, table_layout

CHAIN = re.compile(r"\.?(chain|walker)s?([ _.]?(id|no|number|index))?_*", re.IGNORECASE)
DRAW = re.compile(r"\.?(draw|iter|iteration)s?([ _.]?(id|no|number|index))?_*", re.IGNORECASE)
# These may be parameters too, so they number the draws only if their values rise.
PERHAPS_DRAW = re.compile(r"step|sample|state|gen|generation|index|unnamed: \d+|", re.IGNORECASE)
BOOKKEEPING = re.compile(r"lp|.*__")
WEIGHT = re.compile(r"\.?(log_?)?weights?", re.IGNORECASE)
# Fewer rows than this may rise, or repeat, by chance.
LEAST_ROWS = 10


def read(path: Path) -> Contents:
    head = head_of(path)
    layout, notices = table_layout(head)
    numbers = read_numbers(path, head, layout)
    table, names = numbers.table, layout.names
    notices += numbers.notices
    texts = [at for at, converter in layout.converters.items() if isinstance(converter, Codes)]
    whole = [at for at in range(len(names)) if at not in texts and _is_whole(table[:, at])]

    chain_columns = [at for at in [*whole, *texts] if CHAIN.fullmatch(names[at])]
    if len(chain_columns) > 1:
        rivals = listed([names[at] for at in chain_columns])
        raise UnreadableError(f"{rivals} each look like the column of chains: keep one")
    chain = table[:, chain_columns[0]] if chain_columns else None
    counters = [at for at in whole if DRAW.fullmatch(names[at])]
    for at in whole:
        is_candidate = at == 0 or PERHAPS_DRAW.fullmatch(names[at])
        if is_candidate and at not in counters + chain_columns and _counts(table[:, at], chain):
            counters.append(at)
            if not PERHAPS_DRAW.fullmatch(names[at]) or not any(names):
                notices.append(f"Column {at + 1} only counts the rows, and is left out.")
    rows, remarks = rows_by_chain(len(table), chain, table[:, counters[0]] if counters else None)

    rest = [at for at in range(len(names)) if at not in counters + chain_columns]
    unread = [at for at in rest if at in texts or BOOKKEEPING.fullmatch(names[at])]
    if named := [names[at] for at in unread if names[at]]:
        remarks.append(f"Left out as text or bookkeeping: {listed(named)}.")
    kept = sorted(set(rest) - set(unread))
    numbered = numbered_names(len(kept))
    columns = [(names[at] or number, at) for at, number in zip(kept, numbered, strict=True)]
    for name, at in columns:
        is_nameless_count = at == 0 and not names[0] and at in whole
        if WEIGHT.fullmatch(name) or CHAIN.fullmatch(name) or is_nameless_count:
            remarks.append(
                f"{name} is read as a parameter. If it holds weights or chain numbers, the result "
                "is wrong: weights need a .paramnames file, and chains whole numbers under "
                "the name chain."
            )
    return Contents("table", columns, [Chain(table, each) for each in rows], notices + remarks)


def _is_whole(column: Floats) -> bool:
    # The first rows settle most columns, without a pass over the whole table for each.
    return all(np.all(part == np.round(part)) for part in (column[:LEAST_ROWS], column))


def _counts(column: Floats, chain: Floats | None) -> bool:
    """Whether a column numbers the rows: it rises in each chain, or holds each number once."""
    if len(column) < LEAST_ROWS:
        return len(column) > 1 and bool(np.all(np.diff(column) == 1))
    try:
        chains, _ = rows_by_chain(len(column), chain, column)
    except UnreadableError:
        return False
    return all(
        np.all(np.diff(rows) > 0) or len(np.unique(np.diff(column[rows]))) == 1 for rows in chains
    )
