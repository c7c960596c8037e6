"""The HTML in which results show themselves, in a notebook or a report. All text is escaped."""

import html
from collections.abc import Iterable, Sequence


def block(*parts: str) -> str:
    """Its classes keep a notebook from typesetting a name such as $a$."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)


def bullets(texts: Sequence[str]) -> str:
    return f"<ul>{each('li', texts)}</ul>" if texts else ""


def table(cells: Sequence[Sequence[str]]) -> str:
    """The first row and the first column are headings."""
    headings, *rows = cells
    body = "\n".join(f"<tr>{each('th', row[:1])}{each('td', row[1:])}</tr>" for row in rows)
    return f"<table><thead><tr>{each('th', headings)}</tr></thead><tbody>{body}</tbody></table>"
