"""Our own CSV export, in which a parameter may be called `chain`, `draw` or `lp`."""

from pathlib import Path

from core.formats.csv_table import header_for
from core.formats.readers.contents import Chain, Contents
from core.formats.readers.lines import cells_of, head_of
from core.formats.readers.numbers import Layout, read_numbers
from core.formats.readers.row_order import rows_by_chain
from core.writing import spreadsheet_text


def read(path: Path) -> Contents | None:
    head = head_of(path)
    header = cells_of(head.first, ",")
    names = [cell[1:] if spreadsheet_text(cell[1:]) == cell else cell for cell in header[2:-1]]
    if header != header_for(names):
        return None
    layout = Layout(header, ",", head.lines[0][0] + 1, from_sampler=False)
    numbers = read_numbers(path, head, layout)
    table = numbers.table
    rows, notices = rows_by_chain(len(table), table[:, 0], table[:, 1])
    columns = [(name, column) for column, name in enumerate(names, 2)]
    chains = [Chain(table, each) for each in rows]
    return Contents("table", columns, chains, numbers.notices + notices)
