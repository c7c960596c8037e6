"""Input widgets: a form generated from one of core's dataclasses, and a list of names."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QWidget

import core
from mcmc_gui.state.fields import as_text, default_of, form_fields, parse
from mcmc_gui.text import elided, plain_label, tooltip

EDITOR_WIDTH = 100
Editor = QLineEdit | QCheckBox | QComboBox
# What an empty box stands for. A field that is not listed has its default, or else is chosen.
BLANKS = {"seed": "random", "dimension": "", "dimensions": "as on the left"}
BLANKS |= dict.fromkeys(("draws", "ess", "max_time"), "no limit")


class Form(QWidget):
    """Starts from the defaults of the class `settings`."""

    def __init__(
        self, settings: Any = None, without: Collection[str] = (), horizontal: bool = False
    ) -> None:
        super().__init__()
        self.editors: dict[str, Editor] = {}
        self._kinds: dict[str, type] = {}
        self._defaults: dict[str, Any] = {}
        self._horizontal = horizontal
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(2)
        for field in form_fields(settings) if settings else []:
            if field.name not in without:
                info = field.metadata
                if field.name not in BLANKS:
                    self._defaults[field.name] = default_of(field)
                self.add(field.name, info["type"], info["help"], info.get("choices", ()))
                self.fill(field.name, default_of(field))
        if "proposal" in self.editors:
            on_change(self.editors["proposal"], self._follow_proposal)
            self._follow_proposal()

    def _follow_proposal(self) -> None:
        """An empty scale or target rate stands for the best one for the proposal."""
        law = core.scaling_law(self.texts()["proposal"])
        for name, blank in (("scale", law.formula), ("target_rate", as_text(law.rate))):
            if isinstance(editor := self.editors.get(name), QLineEdit):
                editor.setPlaceholderText(blank)

    def clear_implied_rate(self) -> None:
        """Empty a target rate that is the proposal's own, so that it follows the next proposal."""
        editor = self.editors.get("target_rate")
        if isinstance(editor, QLineEdit) and editor.text() == editor.placeholderText():
            editor.clear()

    def add(self, name: str, kind: type, about: str, choices: Sequence[str] = ()) -> None:
        editor: Editor
        if choices:
            editor = QComboBox()
            editor.addItems(list(choices))
        else:
            blank = BLANKS.get(name, as_text(self._defaults.get(name)) or "automatic")
            editor = QCheckBox() if kind is bool else QLineEdit(placeholderText=blank)
        if not self._horizontal:
            editor.setFixedWidth(EDITOR_WIDTH)
        editor.setAccessibleName(name)
        for part, widget in enumerate((plain_label(name.replace("_", " ")), editor)):
            widget.setToolTip(tooltip(about))
            row, column = (
                (part, len(self.editors)) if self._horizontal else (len(self.editors), part)
            )
            self._grid.addWidget(widget, row, column)
        self.editors[name], self._kinds[name] = editor, kind

    def fill(self, name: str, value: Any) -> None:
        is_switch = self._kinds[name] is bool
        set_text(self.editors[name], as_text(bool(value) if is_switch else value))

    def fill_from(self, settings: Any) -> None:
        for name in self.editors:
            self.fill(name, getattr(settings, name, None))
        self.clear_implied_rate()

    def values(self) -> dict[str, Any]:
        """Raises InputError for text that is not of its field's type."""
        typed = {name: parse(name, self._kinds[name], text) for name, text in self.texts().items()}
        return {k: self._defaults.get(k) if value is None else value for k, value in typed.items()}

    def texts(self) -> dict[str, str]:
        return {name: text_in(editor) for name, editor in self.editors.items()}


def text_in(editor: Editor) -> str:
    if isinstance(editor, QCheckBox):
        return as_text(editor.isChecked())
    return editor.currentText() if isinstance(editor, QComboBox) else editor.text()


def on_change(editor: Editor, slot: Callable[[], None]) -> None:
    if isinstance(editor, QCheckBox):
        editor.toggled.connect(slot)
    elif isinstance(editor, QComboBox):
        editor.currentTextChanged.connect(slot)
    else:
        editor.textChanged.connect(slot)


def set_text(editor: Editor, text: str) -> None:
    if isinstance(editor, QCheckBox):
        editor.setChecked(text == as_text(True))
    elif isinstance(editor, QComboBox):
        editor.setCurrentText(text)
    else:
        editor.setText(text)
        editor.setCursorPosition(0)


LETTERS = 9


class NameComboBox(QComboBox):
    """A drop-down list of names, which may be long and may change with every frame."""

    chosen = Signal(str)  # by the user

    def __init__(self, purpose: str) -> None:
        super().__init__()
        self._names: list[str] = []
        self._current = ""
        self.setAccessibleName(purpose)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(LETTERS)
        self.activated.connect(lambda index: self.chosen.emit(self._names[index]))

    def set_names(self, names: list[str], current: str) -> None:
        if names != self._names:
            self._names, self._current = names, ""
            self.clear()
            self.addItems([elided(name, 2 * LETTERS) for name in names])
        if current != self._current and current in names:
            self._current = current
            self.setCurrentIndex(names.index(current))
        self.setEnabled(bool(names))
