"""A form made from the fields of one of core's dataclasses."""

from collections.abc import Collection
from typing import Any

from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from mcmc_gui.state.fields import as_text, default_of, form_fields, parse
from mcmc_gui.text import plain_label, tooltip

EDITOR_WIDTH = 92


class Form(QWidget):
    """Starts from the values of `settings`, or from its defaults if it is a class."""

    def __init__(self, settings: Any = None, without: Collection[str] = ()) -> None:
        super().__init__()
        self.editors: dict[str, QLineEdit | QCheckBox] = {}
        self._kinds: dict[str, type] = {}
        self._rows = QGridLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setVerticalSpacing(3)
        for field in form_fields(settings) if settings else []:
            if field.name not in without:
                value = getattr(settings, field.name, default_of(field))
                self.add(field.name, field.metadata["type"], field.metadata["help"], value)

    def add(self, name: str, kind: type, about: str, value: Any) -> None:
        editor = QCheckBox() if kind is bool else QLineEdit()
        if isinstance(editor, QLineEdit) and value is None:
            editor.setPlaceholderText("automatic")
        editor.setFixedWidth(EDITOR_WIDTH)
        editor.setAccessibleName(name)
        label = plain_label(name.replace("_", " "))
        for column, widget in enumerate((label, editor)):
            widget.setToolTip(tooltip(about))
            self._rows.addWidget(widget, len(self.editors), column)
        self.editors[name], self._kinds[name] = editor, kind
        self.fill(name, value)

    def fill(self, name: str, value: Any) -> None:
        editor = self.editors[name]
        if isinstance(editor, QCheckBox):
            editor.setChecked(bool(value))
        else:
            editor.setText(as_text(value))
            editor.setCursorPosition(0)

    def values(self) -> dict[str, Any]:
        """Raises InputError for text that is not of its field's type."""
        return {
            name: editor.isChecked()
            if isinstance(editor, QCheckBox)
            else parse(name, self._kinds[name], editor.text())
            for name, editor in self.editors.items()
        }
