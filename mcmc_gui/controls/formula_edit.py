"""The box in which a formula is typed. It wraps, and marks the place of a fault."""

from PySide6.QtCore import QMimeData, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from mcmc_gui import theme
from mcmc_gui.text import tooltip

LINES = 2
ABOUT = (
    "x and y stand for the columns chosen above, and any other name that is no column is a "
    "parameter. Use + - * / ^ and functions such as exp, log, sqrt and sin. To fit a function of "
    "y, write it first: log(y) ~ a + b * x. Enter runs the fit."
)


class FormulaEdit(QPlainTextEdit):
    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("formula")
        self.setPlaceholderText("Such as  y ~ a * exp(-x / tau)")
        self.setToolTip(tooltip(ABOUT))
        self.setTabChangesFocus(True)
        self.setAcceptDrops(False)  # a dropped file is the window's to open
        self.setFixedHeight(LINES * self.fontMetrics().lineSpacing() + 14)

    def show_text(self, text: str) -> None:
        """Undo brings back what this replaces."""
        if text != self.toPlainText():
            with QSignalBlocker(self):
                self.selectAll()
                self.insertPlainText(text)

    def mark(self, position: int | None) -> None:
        """Mark the character at this index, or the last one if the formula ends too soon."""
        text, marks = self.toPlainText(), []
        if position is not None and text.strip():
            position = min(position, len(text.rstrip()) - 1)
            mark, cursor = QTextEdit.ExtraSelection(), self.textCursor()
            cursor.setPosition(len(text[:position].encode("utf-16-le")) // 2)
            cursor.movePosition(QTextCursor.MoveOperation.Right, QTextCursor.MoveMode.KeepAnchor)
            mark.cursor = cursor
            mark.format.setBackground(QColor(theme.scheme.bad))
            mark.format.setForeground(QColor(theme.scheme.background))
            marks.append(mark)
        self.setExtraSelections(marks)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.submitted.emit()
        else:
            super().keyPressEvent(event)

    def insertFromMimeData(self, source: QMimeData) -> None:
        self.insertPlainText(" ".join(source.text().split()))
