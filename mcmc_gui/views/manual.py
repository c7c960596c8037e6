"""The manual, read from the pages that are installed with the package."""

import re
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QTextCursor, QTextTable
from PySide6.QtWidgets import (
    QDialog,
    QGridLayout,
    QLineEdit,
    QListWidget,
    QTextBrowser,
    QWidget,
)

from mcmc_gui import theme

PACKAGE = Path(__file__).parents[1]
# A wheel holds a copy of docs/. A checkout has the folder itself.
FOLDERS = (PACKAGE / "resources" / "docs", PACKAGE.parent / "docs")
FIRST_PAGES = ("window.md", "fitting.md", "results.md", "chains-window.md", "your-model.md")
PICTURE = re.compile(r"^!\[.*\]\(.*\)$", re.MULTILINE)
LINK_OUT_OF_DOCS = re.compile(r"\[([^\]]*)\]\(\.\./[^)]*\)")
SIZE, LIST_WIDTH = (1020, 620), 280


def manual_pages() -> dict[str, str]:
    """The Markdown of each page by its file's name, those about the window first."""
    folder = next((each for each in FOLDERS if each.is_dir()), FOLDERS[0])
    files = {file.name: file for file in sorted(folder.glob("*.md"))}
    names = [name for name in dict.fromkeys([*FIRST_PAGES, *files]) if name in files]
    texts = {name: files[name].read_text(encoding="utf-8") for name in names}
    return {k: LINK_OUT_OF_DOCS.sub(r"\1", PICTURE.sub("", text)) for k, text in texts.items()}


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("mcmc-tuner manual")
        self.setFont(theme.system_font())
        self._pages = manual_pages()
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.contents, self.text = QListWidget(), QTextBrowser()
        for widget, name in (
            (self.search, "search"),
            (self.contents, "pages"),
            (self.text, "page"),
        ):
            widget.setAccessibleName(name)
        self.contents.addItems([_title(text) for text in self._pages.values()])
        self.contents.setWordWrap(True)
        self.contents.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.contents.setSpacing(2)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.text.setOpenLinks(False)
        self.text.document().setDocumentMargin(14)
        grid = QGridLayout(self)
        for row, side in enumerate((self.search, self.contents)):
            side.setFixedWidth(LIST_WIDTH)
            grid.addWidget(side, row, 0)
        grid.addWidget(self.text, 0, 1, 2, 1)
        self.resize(*SIZE)
        self.contents.currentRowChanged.connect(self._show_page)
        self.text.anchorClicked.connect(self._follow)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        self.contents.setCurrentRow(0)

    def _show_page(self, row: int) -> None:
        self.text.setMarkdown([*self._pages.values()][row])
        for table in self.text.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                style = table.format()
                style.setCellPadding(4)
                style.setTopMargin(6)
                style.setBottomMargin(10)
                table.setFormat(style)
        self._find_next()

    def _follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
            return
        if link.path() in self._pages:
            self.search.clear()
            self.contents.setCurrentRow([*self._pages].index(link.path()))
        block = self.text.document().begin()
        while block.isValid():
            if block.blockFormat().headingLevel() and _anchor(block.text()) == link.fragment():
                self.text.moveCursor(QTextCursor.MoveOperation.End)  # so that it lands on top
                self.text.setTextCursor(QTextCursor(block))
                return
            block = block.next()

    def _filter(self, words: str) -> None:
        """List only the pages that hold these words."""
        holds = [words.lower() in text.lower() for text in self._pages.values()]
        for row, is_held in enumerate(holds):
            self.contents.setRowHidden(row, not is_held)
        if any(holds) and not holds[self.contents.currentRow()]:
            self.contents.setCurrentRow(holds.index(True))
        self.text.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next()

    def _find_next(self) -> None:
        if (words := self.search.text()) and not self.text.find(words):
            self.text.moveCursor(QTextCursor.MoveOperation.Start)
            self.text.find(words)


def _title(markdown: str) -> str:
    return markdown.partition("\n")[0].lstrip("# ").replace("`", "")


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
