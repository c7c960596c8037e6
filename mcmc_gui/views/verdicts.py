"""Whether each run may be trusted, in words."""

from html import escape

from PySide6.QtWidgets import QTextBrowser

from mcmc_gui import theme
from mcmc_gui.child.messages import Frame, Judgement

WAITING = (
    f'<p style="color:{theme.MUTED}">When the runs end, this says whether to trust each one.</p>'
    f'<p style="color:{theme.MUTED}">Meanwhile, watch a method that tunes itself move σ until its '
    "acceptance meets the dashed line. Its jumps grow, and its autocorrelation falls.</p>"
    f'<p style="color:{theme.MUTED}">Point at any plot or heading to have it explained.</p>'
)


class Verdicts(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("verdict")
        self.document().setDocumentMargin(8)
        self._shown: dict[str, Judgement] = {}
        self.setHtml(WAITING)

    def draw(self, frame: Frame) -> None:
        if frame.judgements != self._shown:
            self._shown = frame.judgements
            self.setHtml("".join(_paragraphs(*each) for each in self._shown.items()) or WAITING)


def _paragraphs(label: str, judgement: Judgement) -> str:
    colour, mark, advice = (
        (theme.GOOD, "✓", "trust these draws")
        if judgement.ok
        else (theme.BAD, "✗", "do not trust these draws")
    )
    heading = f'<p style="color:{colour}; margin:8px 0 2px"><b>{mark} {escape(label)}:</b> {advice}'
    reasons = (
        f'<p style="white-space:pre-wrap; margin:0 0 4px 14px">{escape(reason)}</p>'
        for reason in judgement.reasons
    )
    return f"{heading}</p>{''.join(reasons)}"
