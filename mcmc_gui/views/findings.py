"""The Results tab's text: the verdict, and what the run found beyond each parameter's estimate."""

from __future__ import annotations

from html import escape

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTextBrowser

import core
from mcmc_gui import theme
from mcmc_gui.text import elided
from mcmc_gui.worker.replies import VerdictText

MAX_INTEGERS, MAX_MODES, MAX_COORDINATES = 12, 10, 6


class FittedText(QTextBrowser):
    """As tall as its text, up to `max_lines`, after which it scrolls. Hidden while it is empty."""

    def __init__(self, name: str, max_lines: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.document().setDocumentMargin(6)
        self._html, self._max_lines = "", max_lines

    def show_html(self, html: str) -> None:
        self.setVisible(bool(html))
        if html != self._html:
            self._html = html
            self.setHtml(html)
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        line, text = self.fontMetrics().height(), self.document().clone()
        text.setTextWidth(self.width() - 2 * self.frameWidth())  # as if it had no scroll bar
        need = int(text.size().height()) + 2 * self.frameWidth() + 2
        self.setMaximumHeight(min(need, self._max_lines * line))
        self.setMinimumHeight(min(need, 3 * line))
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), self.maximumHeight())


def paragraph(text: str, colour: str, prefix: str = "") -> str:
    """`prefix` is HTML, and `text` is not."""
    style = f"color:{colour}; white-space:pre-wrap; margin:4px 0 0"
    return f'<p style="{style}">{prefix}{escape(text)}</p>'


def verdict_html(
    view: core.ResultsView | None, verdict: VerdictText | None, is_running: bool
) -> str:
    """There is no `view` of a run with too few draws for estimates."""
    scheme = theme.scheme
    if verdict is None or is_running:
        state = "The run is not over" if is_running else "The verdict is not in"
        return paragraph(f"{state}, so these estimates may change.", scheme.muted)
    colour, words = (
        (scheme.good, "✓ These draws pass every check:")
        if verdict.ok
        else (scheme.bad, "✗ Do not trust these draws:")
    )
    extent, misfit = (view.extent, view.misfit) if view else ("too few for estimates", "")
    headline = paragraph(f"{extent}.", scheme.text, f'<b style="color:{colour}">{words}</b> ')
    reasons = "".join(paragraph(why, scheme.text, "• ") for why in verdict.reasons)
    reasons += paragraph(view.caveat, scheme.text, "≈ ") if view and view.caveat else ""
    return headline + reasons + (paragraph(misfit, scheme.bad, "✗ ") if misfit else "")


def findings_html(view: core.ResultsView, names: list[str]) -> str:
    """`names` are those that the table lists, and choose the integers and modes' coordinates."""
    scheme, parts = theme.scheme, []
    if view.log_evidence:
        parts.append(paragraph(view.log_evidence, scheme.text, "<b>Log evidence</b> "))
    if view.modes:
        parts.append(_modes(view, names))
    integers = [name for name in names if name in view.probabilities]
    for name in integers[:MAX_INTEGERS]:
        cells = view.probabilities[name]
        text = ",   ".join(f"{value}: {probability}" for value, probability, _ in cells)
        title = f"<b>Probabilities of {escape(elided(name))}</b>   "
        parts.append(paragraph(text, scheme.text, title))
    if more := len(integers[MAX_INTEGERS:]):
        parts.append(paragraph(f"Search for any of {more:,} more integers.", scheme.muted))
    return "".join([*parts, *(paragraph(note, scheme.muted) for note in view.notes)])


def _modes(view: core.ResultsView, names: list[str]) -> str:
    shown = [name for name in names if name in view.modes[0][1]][:MAX_COORDINATES]
    cell = '<{0} align="right" style="padding:0 14px 0 0">{1}</{0}>'.format
    lines = ["".join(cell("th", escape(elided(text, 12))) for text in ("Mode", "weight", *shown))]
    for number, (weight, centre) in enumerate(view.modes[:MAX_MODES], 1):
        texts = number, f"{weight:.3f}", *(f"{centre[name]:.4g}" for name in shown)
        lines.append("".join(cell("td", text) for text in texts))
    rows = "".join(f"<tr>{line}</tr>" for line in lines)
    html = f'<table cellspacing="0" style="margin-top:4px">{rows}</table>'
    if rest := view.modes[MAX_MODES:]:
        html += paragraph(f"{len(rest):,} more are lighter.", theme.scheme.muted)
    return html
