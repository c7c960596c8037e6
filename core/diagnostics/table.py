"""The summary table: its rows, and its plain, HTML, LaTeX and Markdown forms."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from core.diagnostics.draws import is_whole
from core.diagnostics.text import (
    UNKNOWN,
    count,
    html_block,
    html_elements,
    html_table,
    printable,
    text_table,
    to_error,
)
from core.diagnostics.verdict import Verdict

if TYPE_CHECKING:
    from rich.console import RenderResult

# The estimate and its spread come first, since the Monte Carlo error is not what people quote.
ESTIMATES = ("mean", "sd", "5%", "median", "95%")
HEADINGS = ("", *ESTIMATES, "mcse", "ESS bulk", "ESS tail", "R-hat", "IACT")
QUANTILES = (0.5, 0.05, 0.16, 0.84, 0.95)  # of the quantiles, in the order of Row's fields


@dataclass(frozen=True)
class Row:
    """`mcse` is the standard error of `mean`, and `q05` the 5% quantile. NaN means unknown."""

    name: str
    mean: float
    sd: float
    mcse: float
    median: float
    q05: float
    q16: float
    q84: float
    q95: float
    ess_bulk: float
    ess_tail: float
    rhat: float
    iact: float

    @property
    def rhat_text(self) -> str:
        return (
            UNKNOWN if math.isnan(self.rhat) else f"{self.rhat:.3f}" if self.rhat < 100 else ">100"
        )

    def quantile_texts(self, error: float) -> list[str]:
        """The 5%, 50% and 95% points. Those of an integer have no decimals."""
        cuts = self.q05, self.median, self.q95
        if is_whole([*cuts, self.q16, self.q84]):
            return [f"{value:z.0f}" for value in cuts]
        return [to_error(value, error) for value in cuts]

    def cells(self) -> list[str]:
        """The text under each of `HEADINGS`."""
        name = printable(self.name)
        if self.sd == 0:
            return [name, f"{self.mean:.12g}", "constant", *[UNKNOWN] * 8]
        # Where no error is known, a tenth of the spread still shows how the draws differ.
        error = self.mcse if self.mcse > 0 else self.sd / 10
        # Heavy tails inflate the mean's error far more than a quantile's, so that is separate.
        width = (self.q84 - self.q16) / 2
        quantile_error = width / math.sqrt(self.ess_bulk) if width * self.ess_bulk > 0 else error
        return [
            name,
            *(to_error(value, error) for value in (self.mean, self.sd)),
            *self.quantile_texts(3 * quantile_error),
            to_error(self.mcse, error),
            count(self.ess_bulk),
            count(self.ess_tail),
            self.rhat_text,
            count(self.iact) if self.iact >= 100 else to_error(self.iact, 1),
        ]


# A narrow terminal loses these columns, in this order, so that no number is ever cut.
DROP_ORDER = (("IACT",), ("median",), ("ESS tail",), ("mcse",), ("5%", "95%"))


Cells = Sequence[Sequence[str]]  # the headings, and then each row
Tables = Mapping[str, Cells]  # by title, which may be empty


def as_text(tables: Tables, notes: Sequence[str], verdict: Verdict) -> str:
    blocks = ["\n".join(filter(None, [title, *_lines(rows)])) for title, rows in tables.items()]
    return "\n\n".join([*blocks, "\n".join([*notes, str(verdict)])])


def as_rich(tables: Tables, notes: Sequence[str], verdict: Verdict, width: int) -> "RenderResult":
    from rich.text import Text

    for title, rows in tables.items():
        heading, *lines = _lines(rows, width)
        yield Text("\n".join(filter(None, [title, heading])), style="bold")
        yield Text("\n".join([*lines, ""]))
    yield from map(Text, notes)
    yield Text(verdict.headline, style="bold green" if verdict.ok else "bold red")
    yield from map(Text, str(verdict).splitlines()[1:])


def as_html(tables: Tables, notes: Sequence[str], verdict: Verdict | None = None) -> str:
    blocks = (
        html_elements("p", filter(None, [title])) + html_table(rows)
        for title, rows in tables.items()
    )
    return html_block(
        *blocks, html_elements("p", notes), "" if verdict is None else verdict._repr_html_()
    )


def cells_of(rows: Sequence[Row]) -> Cells:
    return [HEADINGS, *map(Row.cells, rows)]


def _lines(cells: Cells, width: float = float("inf")) -> list[str]:
    columns = {column[0]: column for column in zip(*cells, strict=True)}
    lines = text_table(cells)
    for headings in DROP_ORDER:
        if len(lines[0]) > width:
            columns = {key: column for key, column in columns.items() if key not in headings}
            lines = text_table(list(zip(*columns.values(), strict=True)))
    return lines


PAPER_HEADINGS = ("Parameter", "Mean", "SD", "5%", "Median", "95%", "ESS", "R-hat")
LATEX_WORDS = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
LATEX_WORDS |= {"<": "textless", ">": "textgreater", "|": "textbar"}


def as_latex(rows: Sequence[Row], labels: Mapping[str, str], verdict: Verdict) -> str:
    """A bare tabular that needs no package. The verdict is a comment above it."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(cells) + r" \\"

    lines = [f"% {text}" for text in str(verdict).splitlines()]
    lines += [rf"\begin{{tabular}}{{l{'r' * (len(PAPER_HEADINGS) - 1)}}}", r"\hline"]
    lines += [line([*map(latex_text, PAPER_HEADINGS[:-1]), r"$\hat{R}$"]), r"\hline"]
    for row in rows:
        name = as_math(labels.get(row.name, "")) or latex_text(row.name)
        lines.append(line([name, *map(latex_number, _numbers(row))]))
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


def as_markdown(rows: Sequence[Row], labels: Mapping[str, str], verdict: Verdict) -> str:
    lines = [list(PAPER_HEADINGS), ["---", *["---:"] * (len(PAPER_HEADINGS) - 1)]]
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
    moments = to_error(row.mean, row.sd), to_error(row.sd, row.sd)
    return [*moments, *row.quantile_texts(row.sd), count(row.ess_bulk), row.rhat_text]


def latex_text(text: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        mark = found[0]
        return rf"\{LATEX_WORDS[mark]}{{}}" if mark in LATEX_WORDS else rf"\{mark}"

    # After a line break, LaTeX would take an opening [ or * for an option.
    return "{}" * text.startswith(("[", "*")) + re.sub(
        r"[\\~^<>|&%$#_{}]", escaped, printable(text)
    )


def latex_number(text: str) -> str:
    if text == UNKNOWN:
        return "--"
    text = re.sub(r"e([-+]\d+)", lambda found: rf"\times10^{{{int(found[1])}}}", text)
    return f"${text.replace(',', '{,}')}$"
