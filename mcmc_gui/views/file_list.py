"""The list of chain files: each one's colour, name, draws, burn-in and verdict."""

from typing import Any

from PySide6.QtCore import QRect, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate

from mcmc_gui import theme
from mcmc_gui.text import tooltip
from mcmc_gui.worker.file_rows import FileRow

PADDING, STRIPE = 5, 4
# A longer problem is cut here, and is whole in the tooltip.
MAX_PROBLEM_LENGTH = 160
WRAPPED = Qt.TextFlag.TextWordWrap

# A line of an entry, with the field of the colour scheme that it is written in.
Line = tuple[str, str]


def lines_of(row: FileRow) -> list[Line]:
    """What is shown under a file's name."""
    lines = []
    if row.length:
        size = f"{row.chains:,} × {row.length:,}" if row.chains > 1 else f"{row.length:,}"
        lines.append((f"{size} draw{'s' * (size != '1')}{', growing' * row.is_growing}", "text"))
        burn_in = f"burn-in {row.dropped:,}" if row.dropped else "no burn-in"
        lines.append((burn_in if row.takes_burn_in else "nested samples", "muted"))
    if row.problem:
        cut = row.problem[:MAX_PROBLEM_LENGTH] + "…" * (len(row.problem) > MAX_PROBLEM_LENGTH)
        lines.append((f"{cut[0].upper()}{cut[1:]}", "bad"))
    if row.ok is not None:
        lines.append(("✓ passes the checks", "good") if row.ok else ("✗ fails the checks", "bad"))
    elif not row.problem:
        lines.append(("checking…", "muted"))
    return lines


class FileListView(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: tuple[FileRow, ...] = ()
        self.setAccessibleName("chain files")
        self.setItemDelegate(EntryPainter(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)

    def show_rows(self, rows: tuple[FileRow, ...], chosen: int) -> None:
        with QSignalBlocker(self):
            if rows != self.rows:
                while self.count() > len(rows):
                    self.takeItem(self.count() - 1)
                self.rows = rows
                for index, row in enumerate(rows):
                    if index == self.count():
                        self.addItem(QListWidgetItem())
                    item = self.item(index)
                    item.setText("\n".join([row.label, *(text for text, _ in lines_of(row))]))
                    about = filter(None, [str(row.path), row.problem, *row.reasons])
                    item.setToolTip("<br><br>".join(map(tooltip, about)))
                self.scheduleDelayedItemsLayout()
            if rows and self.currentRow() != chosen:
                self.setCurrentRow(chosen)


class EntryPainter(QStyledItemDelegate):
    def __init__(self, view: FileListView) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: Any, index: Any) -> QSize:
        metrics = option.fontMetrics
        lines = lines_of(self._view.rows[index.row()])
        height = metrics.height() + sum(self._height(metrics, text) for text, _ in lines)
        return QSize(self._text_width(), height + 2 * PADDING)

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        row, box = self._view.rows[index.row()], option.rect
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(theme.scheme.hint_fill))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(option.palette.highlight().color())
            painter.drawRect(box.adjusted(0, 0, -1, -1))
        stripe = QRect(
            box.left() + PADDING, box.top() + PADDING, STRIPE, box.height() - 2 * PADDING
        )
        painter.fillRect(stripe, QColor(theme.series(index.row())))

        place = QRect(stripe.right() + PADDING + 1, stripe.top(), self._text_width(), box.height())
        bold = QFont(option.font)
        bold.setBold(True)
        name = QFontMetrics(bold).elidedText(row.label, Qt.TextElideMode.ElideMiddle, place.width())
        painter.setFont(bold)
        painter.setPen(QColor(theme.scheme.text))
        painter.drawText(place, Qt.TextFlag.TextSingleLine, name)
        place.translate(0, option.fontMetrics.height())
        painter.setFont(option.font)
        for text, colour in lines_of(row):
            painter.setPen(QColor(getattr(theme.scheme, colour)))
            painter.drawText(place, WRAPPED, text)
            place.translate(0, self._height(option.fontMetrics, text))
        painter.restore()

    def _text_width(self) -> int:
        return self._view.viewport().width() - STRIPE - 3 * PADDING

    def _height(self, metrics: QFontMetrics, text: str) -> int:
        return metrics.boundingRect(QRect(0, 0, self._text_width(), 0), WRAPPED, text).height()
