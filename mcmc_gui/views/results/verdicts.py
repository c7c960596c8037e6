"""Whether each run may be trusted, in words."""

from html import escape

from PySide6.QtWidgets import QTextBrowser

from mcmc_gui import theme
from mcmc_gui.child.messages import Frame, Judgement

WAITING = (
    "When the runs end, this says whether to trust each one.",
    "Point at any plot or heading to have it explained.",
)


class Verdicts(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("verdict")
        self.setTabChangesFocus(True)
        self.document().setDocumentMargin(6)
        self._html = ""

    def draw(self, frame: Frame) -> None:
        """Every run's headline comes first, and the reasons of the run in focus before others'."""
        judgements = frame.judgements or {}
        lines = [_headline(*each) for each in judgements.items()]
        for label in sorted(judgements, key=lambda label: label != frame.focus.run):
            whose = f"<b>{escape(label)}:</b> " * (len(judgements) > 1)
            found = judgements[label]
            lines += [_paragraph(why, theme.look.ink, whose) for why in found.reasons]
            if label == frame.focus.run:
                lines += [_paragraph(note, theme.look.muted, whose) for note in found.notes]
        html = "".join(lines or [_paragraph(words, theme.look.muted) for words in WAITING])
        if html != self._html:
            self._html = html
            self.setHtml(html)


def _headline(label: str, judgement: Judgement) -> str:
    colour, mark, advice = (
        (theme.look.good, "✓", "trust these draws")
        if judgement.ok
        else (theme.look.bad, "✗", "do not trust these draws")
    )
    return f'<p style="color:{colour}; margin:0 0 1px"><b>{mark} {escape(label)}:</b> {advice}</p>'


def _paragraph(text: str, colour: str, prefix: str = "") -> str:
    style = f"color:{colour}; white-space:pre-wrap; margin:6px 0 0"
    return f'<p style="{style}">{prefix}{escape(text)}</p>'
