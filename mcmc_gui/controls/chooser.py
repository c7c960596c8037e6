"""A drop-down list of names that may be many, long and ever changing."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox

from mcmc_gui.text import shortened

LETTERS = 9


class Chooser(QComboBox):
    chosen = Signal(str)  # by the user

    def __init__(self, purpose: str) -> None:
        super().__init__()
        self._names: list[str] = []
        self._current = ""
        self.setAccessibleName(purpose)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(LETTERS)
        self.activated.connect(lambda index: self.chosen.emit(self._names[index]))

    def offer(self, names: list[str], current: str) -> None:
        if names != self._names:
            self._names, self._current = names, ""
            self.clear()
            self.addItems([shortened(name, 2 * LETTERS) for name in names])
        if current != self._current and current in names:
            self._current = current
            self.setCurrentIndex(names.index(current))
        self.setEnabled(bool(names))
