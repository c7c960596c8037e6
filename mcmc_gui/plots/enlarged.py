"""One plot laid over the rest of its tab."""

from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget


class Enlarged(QWidget):
    """Borrows a widget from its layout, where a blank one keeps its place."""

    def __init__(self, page: QWidget, borrowed: QWidget) -> None:
        super().__init__(page)
        self._borrowed, self._was_hidden = borrowed, borrowed.isHidden()
        self._blank = QWidget()
        self._blank.setSizePolicy(borrowed.sizePolicy())
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        _swap(borrowed, self._blank)
        QVBoxLayout(self).addWidget(borrowed)
        borrowed.show()

    def give_back(self) -> None:
        _swap(self._blank, self._borrowed)
        self._borrowed.setHidden(self._was_hidden)
        for widget in (self._blank, self):
            widget.hide()
            widget.deleteLater()


def _swap(old: QWidget, new: QWidget) -> None:
    parent = old.parentWidget()
    if isinstance(parent, QSplitter):
        parent.replaceWidget(parent.indexOf(old), new)
    elif parent and (layout := parent.layout()):
        layout.replaceWidget(old, new)
