"""Names, numbers and tables as plain text and as HTML. All text in HTML is escaped."""

import html
import math
from collections.abc import Iterable, Sequence

# A sentence names this many things and counts the rest.
MAX_NAMED = 4
# A double holds no more.
MAX_DIGITS = 16
UNKNOWN = "–"


def listed(names: Iterable[object]) -> str:
    """As in "a", "a and b", or "a, b, c and 47 more"."""
    words = [printable(str(name)) for name in names]
    if len(words) > MAX_NAMED:
        words[MAX_NAMED - 1 :] = [f"{len(words) - MAX_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def printable(name: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)


def to_error(value: float, error: float) -> str:
    """A value down to the second significant digit of its error."""
    if math.isnan(value):
        return UNKNOWN
    if not (math.isfinite(value) and 0 < error < math.inf):
        return f"{value:.6g}"
    last = _exponent(error) - 1
    first = _exponent(max(abs(value), error))
    last = max(last, first - MAX_DIGITS + 1)
    if -4 <= first < 7:
        return f"{round(value, -last):z.{max(-last, 0)}f}"
    return f"{value:.{max(_exponent(value) - last, 0) if value else 0}e}"


def count(value: float) -> str:
    """Rounded down, so that a count that falls short never looks sufficient."""
    return f"{math.floor(value):,}" if math.isfinite(value) else UNKNOWN


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def text_table(cells: Sequence[Sequence[str]], left_columns: int = 1) -> list[str]:
    """A line for each row. The first `left_columns` are aligned left, and the rest right."""
    from rich.cells import cell_len  # some characters are two cells wide

    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(index: int, cell: str) -> str:
        padding = " " * (widths[index] - cell_len(cell))
        return cell + padding if index < left_columns else padding + cell

    return ["  ".join(padded(*each) for each in enumerate(row)) for row in cells]


def html_block(*parts: str) -> str:
    """Its classes keep a notebook from typesetting a name such as $a$."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def html_elements(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)


def html_list(texts: Sequence[str]) -> str:
    return f"<ul>{html_elements('li', texts)}</ul>" if texts else ""


def html_table(cells: Sequence[Sequence[str]]) -> str:
    """The first row and the first column are headings."""
    headings, *rows = cells
    head = f"<thead><tr>{html_elements('th', headings)}</tr></thead>"
    body = "\n".join(
        f"<tr>{html_elements('th', row[:1])}{html_elements('td', row[1:])}</tr>" for row in rows
    )
    return f"<table>{head}<tbody>{body}</tbody></table>"
