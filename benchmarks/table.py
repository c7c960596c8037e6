"""Markdown, printed a row at a time so that a long section shows its progress."""

import textwrap


def paragraph(text: str) -> None:
    print(textwrap.fill(" ".join(text.split()), 100, break_on_hyphens=False), end="\n\n")


def header(*titles: str) -> None:
    row(*titles)
    row("---", *["---:"] * (len(titles) - 1))


def row(*cells: object) -> None:
    texts = (figure(cell) if isinstance(cell, int | float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def figure(value: float) -> str:
    """Three significant digits, which is more than a timing deserves."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 100 else f"{rounded:g}"
