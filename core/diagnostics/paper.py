"""A summary as a table for a paper, in LaTeX or Markdown."""

import re
from collections.abc import Mapping, Sequence

from core.diagnostics.row import Row
from core.diagnostics.verdict import Verdict
from core.diagnostics.wording import UNKNOWN, count, printable, to_error

HEADINGS = ("Parameter", "Mean", "SD", "5%", "Median", "95%", "ESS", "R-hat")
LATEX_WORDS = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
LATEX_WORDS |= {"<": "textless", ">": "textgreater", "|": "textbar"}


def as_latex(rows: Sequence[Row], labels: Mapping[str, str], verdict: Verdict) -> str:
    """A bare tabular that needs no package. The verdict is a comment above it."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(cells) + r" \\"

    lines = [f"% {text}" for text in str(verdict).splitlines()]
    lines += [rf"\begin{{tabular}}{{l{'r' * (len(HEADINGS) - 1)}}}", r"\hline"]
    lines += [line([*map(_latex_text, HEADINGS[:-1]), r"$\hat{R}$"]), r"\hline"]
    for row in rows:
        name = as_math(labels.get(row.name, "")) or _latex_text(row.name)
        lines.append(line([name, *map(_latex_number, _numbers(row))]))
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


def as_markdown(rows: Sequence[Row], labels: Mapping[str, str], verdict: Verdict) -> str:
    lines = [list(HEADINGS), ["---", *["---:"] * (len(HEADINGS) - 1)]]
    for row in rows:
        plain = re.sub(r"[\\|*_`$<\[]", r"\\\g<0>", printable(row.name))
        label = as_math(labels.get(row.name, "")).replace("|", r"\|")
        lines.append([label or plain, *_numbers(row)])
    return "\n".join([*(f"| {' | '.join(cells)} |" for cells in lines), "", str(verdict), ""])


def as_math(label: str) -> str:
    """A label may come with or without its own $ signs."""
    label = label.strip()
    return label if "$" in label or not label else f"${label}$"


def _numbers(row: Row) -> list[str]:
    """As is the custom in print, values go down to the second digit of the SD."""
    values = row.mean, row.sd, row.q05, row.median, row.q95
    return [*(to_error(value, row.sd) for value in values), count(row.ess_bulk), row.rhat_text]


def _latex_text(text: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        mark = found[0]
        return rf"\{LATEX_WORDS[mark]}{{}}" if mark in LATEX_WORDS else rf"\{mark}"

    # After a line break, LaTeX would take an opening [ or * for an option.
    return "{}" * text.startswith(("[", "*")) + re.sub(
        r"[\\~^<>|&%$#_{}]", escaped, printable(text)
    )


def _latex_number(text: str) -> str:
    if text == UNKNOWN:
        return "--"
    text = re.sub(r"e([-+]\d+)", lambda found: rf"\times10^{{{int(found[1])}}}", text)
    return f"${text.replace(',', '{,}')}$"
