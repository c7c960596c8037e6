"""A strip across the window for a problem or a hint, which never blocks as a dialog would."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QSizePolicy, QWidget

from mcmc_gui import theme

# A long traceback keeps its first lines and its last, so that the plots stay in view.
FIRST_LINES, LAST_LINES, LINE_LENGTH = 2, 7, 400


class Banner(QWidget):
    def __init__(self, is_problem: bool) -> None:
        super().__init__()
        self.text = ""
        self._is_problem, self._look = is_problem, theme.look
        self._words = QLabel()
        self._words.setTextFormat(Qt.TextFormat.RichText)
        self._words.setWordWrap(True)
        self._words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.dismiss = QPushButton("Dismiss")
        self.dismiss.setToolTip("Esc")
        self.setAutoFillBackground(True)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 5, 10, 5)
        row.addWidget(self._words, stretch=1)
        row.addWidget(self.dismiss, alignment=Qt.AlignmentFlag.AlignTop)
        self.hide()

    def say(self, text: str) -> None:
        if (text, theme.look) == (self.text, self._look):
            return
        self.text, self._look = text, theme.look
        paper = theme.look.bad_paper if self._is_problem else theme.look.note_paper
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Window, QColor(paper))
        self.setPalette(palette)
        lines = [line[:LINE_LENGTH] for line in text.splitlines()] or [""]
        if len(lines) > FIRST_LINES + LAST_LINES:
            lines[FIRST_LINES:-LAST_LINES] = ["  …"]
        first, code = escape(lines[0]), escape("\n".join(lines[1:]))
        ink = theme.look.bad if self._is_problem else theme.look.ink
        listing = f'<pre style="white-space:pre-wrap; margin:2px 0 0">{code}</pre>' if code else ""
        self._words.setText(f'<span style="color:{ink}">{first}</span>{listing}')
        self.setVisible(bool(text))
