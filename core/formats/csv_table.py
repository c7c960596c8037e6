"""The kept draws as one CSV table, a row for each draw of each chain."""

import csv
from pathlib import Path

import numpy as np

from core.formats.free_name import free_name
from core.formats.samples import DIVERGING, LP, WEIGHT, Samples
from core.writing import spreadsheet_text

# Python's floats take four times the memory of an array's, so only this many exist at once.
BLOCK_VALUES = 100_000


def header_for(names: list[str], stats: list[str]) -> list[str]:
    cells = [spreadsheet_text(name) for name in names]
    chain, draw, *last = (free_name(name, cells) for name in ["chain", "draw", *stats])
    return [chain, draw, *cells, *last]


def write_csv(samples: Samples, path: Path) -> None:
    stats = {LP: samples.log_density}
    stats |= {name: samples.stats[name] for name in (WEIGHT, DIVERGING) if name in samples.stats}
    block_rows = BLOCK_VALUES // len(samples.names) + 1
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(header_for(samples.names, list(stats)))
        for chain, draws in enumerate(samples.draws):
            for first in range(0, len(draws), block_rows):
                block = slice(first, first + block_rows)
                columns = [draws[block], *(values[chain, block] for values in stats.values())]
                rows = np.column_stack(columns).tolist()
                table.writerows([chain, draw, *row] for draw, row in enumerate(rows, first))
