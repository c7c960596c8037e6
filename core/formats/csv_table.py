"""The kept draws as one CSV table, a row for each draw of each chain."""

import csv
from pathlib import Path

import numpy as np

from core.formats.free_name import free_name
from core.results.record import RunRecord
from core.writing import spreadsheet_text

# Python's floats take four times the memory of an array's, so only this many exist at once.
BLOCK_VALUES = 100_000


def header_for(names: list[str]) -> list[str]:
    cells = [spreadsheet_text(name) for name in names]
    return [free_name("chain", cells), free_name("draw", cells), *cells, free_name("lp", cells)]


def write_csv(record: RunRecord, path: Path) -> None:
    block_rows = BLOCK_VALUES // len(record.names) + 1
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(header_for(record.names))
        for chain, (draws, lp) in enumerate(zip(record.draws, record.log_density, strict=True)):
            for first in range(0, len(draws), block_rows):
                block = slice(first, first + block_rows)
                rows = np.column_stack([draws[block], lp[block]]).tolist()
                table.writerows([chain, draw, *row] for draw, row in enumerate(rows, first))
