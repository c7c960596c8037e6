"""A summary laid out as plain text, for a terminal, and for a notebook."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from core.diagnostics import markup
from core.diagnostics.row import HEADINGS, Row
from core.diagnostics.verdict import Verdict

if TYPE_CHECKING:
    from rich.console import RenderResult

GAP = "  "
# A narrow terminal loses these columns, in this order, so that no number is ever cut.
DISPENSABLE = (("median",), ("IACT",), ("5%", "95%"), ("ESS tail",))


def as_text(rows: Sequence[Row], notes: Sequence[str], verdict: Verdict) -> str:
    return "\n".join([*_lines(rows), "", *notes, str(verdict)])


def as_rich(
    rows: Sequence[Row], notes: Sequence[str], verdict: Verdict, width: int
) -> "RenderResult":
    from rich.text import Text

    heading, *lines = _lines(rows, width)
    yield Text(heading, style="bold")
    yield Text("\n".join([*lines, "", *notes]))
    yield Text(verdict.headline, style="bold green" if verdict.ok else "bold red")
    yield from (Text(f"- {reason}") for reason in verdict.reasons)


def as_html(rows: Sequence[Row], notes: Sequence[str], verdict: Verdict) -> str:
    table = markup.table([HEADINGS, *(row.cells() for row in rows)])
    return markup.block(table, markup.each("p", notes), verdict._repr_html_())


def _lines(rows: Sequence[Row], width: float = float("inf")) -> list[str]:
    from rich.cells import cell_len  # some characters are two cells wide

    columns = {}
    for cells in zip(HEADINGS, *(row.cells() for row in rows), strict=True):
        widest = max(map(cell_len, cells))
        padding = [" " * (widest - cell_len(cell)) for cell in cells]
        pairs = zip(padding, cells, strict=True)
        columns[cells[0]] = [pad + cell if cells[0] else cell + pad for pad, cell in pairs]
    for headings in DISPENSABLE:
        if len(GAP.join(column[0] for column in columns.values())) > width:
            columns = {key: column for key, column in columns.items() if key not in headings}
    return [GAP.join(cells) for cells in zip(*columns.values(), strict=True)]
