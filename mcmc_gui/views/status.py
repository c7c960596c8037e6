"""The status bar, and the banners that show an error or a hint without blocking the window."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QStatusBar,
    QWidget,
)

from mcmc_gui import theme
from mcmc_gui.state.app_model import AppModel
from mcmc_gui.state.status_text import activity, fraction_done
from mcmc_gui.text import plain_label


class StatusBar(QStatusBar):
    def __init__(self, app_model: AppModel) -> None:
        super().__init__()
        self._app_model = app_model
        self.progress = QProgressBar()
        self.progress.setFixedSize(200, self.fontMetrics().height() + 2)
        self.progress.setFont(theme.system_font())
        self.label = plain_label()
        self.label.setIndent(6)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.addWidget(self.label, stretch=1)
        self.addPermanentWidget(self.progress)

    def refresh(self) -> None:
        app_model = self._app_model
        self.label.setText("  ·  ".join(filter(None, [app_model.notice, activity(app_model)])))
        self.progress.setVisible(app_model.is_busy)
        fraction = fraction_done(app_model)
        self.progress.setMaximum(0 if fraction is None else 100)  # 0 shows that it is busy
        self.progress.setValue(int(100 * (fraction or 0)))


# A long traceback keeps its first lines and its last, so that the plots stay in view.
FIRST_LINES, LAST_LINES, LINE_LENGTH = 2, 7, 400


class Banner(QWidget):
    def __init__(self, is_error: bool) -> None:
        super().__init__()
        self.text = ""
        self._is_error, self._scheme = is_error, theme.scheme
        self._label = QLabel()
        self._label.setTextFormat(Qt.TextFormat.RichText)
        self._label.setWordWrap(True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.dismiss = QPushButton("Dismiss")
        self.dismiss.setFont(theme.system_font())
        self.dismiss.setToolTip("Esc")
        self.setAutoFillBackground(True)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 5, 10, 5)
        row.addWidget(self._label, stretch=1)
        row.addWidget(self.dismiss, alignment=Qt.AlignmentFlag.AlignTop)
        self.hide()

    def set_text(self, text: str) -> None:
        if (text, theme.scheme) == (self.text, self._scheme):
            return
        self.text, self._scheme = text, theme.scheme
        background = theme.scheme.error_fill if self._is_error else theme.scheme.hint_fill
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Window, QColor(background))
        self.setPalette(palette)
        lines = [line[:LINE_LENGTH] for line in text.splitlines()] or [""]
        if len(lines) > FIRST_LINES + LAST_LINES:
            lines[FIRST_LINES:-LAST_LINES] = ["  …"]
        self._label.setText(_error_html(lines) if self._is_error else _hint_html(lines))
        self.setVisible(bool(text))


def _error_html(lines: list[str]) -> str:
    code = escape("\n".join(lines[1:]))
    listing = f'<pre style="white-space:pre-wrap; margin:2px 0 0">{code}</pre>' if code else ""
    return f'<span style="color:{theme.scheme.bad}">{escape(lines[0])}</span>{listing}'


def _hint_html(lines: list[str]) -> str:
    """A hint of several lines is a caption, in which each line begins with its heading."""
    if len(lines) == 1:
        return escape(lines[0])
    parts = (map(escape, line.partition(". ")) for line in lines)
    return " &nbsp;".join(f"<b>{head}{stop}</b>{rest}" for head, stop, rest in parts)
