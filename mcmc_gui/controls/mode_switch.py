"""The switch between the window's three jobs, which is always in view."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QToolButton, QWidget

from mcmc_gui import theme
from mcmc_gui.state.app_model import AppModel
from mcmc_gui.text import tooltip
from mcmc_gui.worker.requests import Mode

ABOUT = {
    Mode.SAMPLE: "Run samplers on a built-in target or on your own model, and watch them tune",
    Mode.FIT: "Fit a formula to a table of data, with no code",
    Mode.CHAINS: "Check and summarise the chains of any sampler, even while it is running",
}
STYLE = """
QToolButton {{ border: 1px solid {border}; padding: 3px 9px; background: {background} }}
QToolButton {{ font-size: {size}pt }}
QToolButton:hover, QToolButton:focus {{ border-color: {text} }}
QToolButton:checked {{ background: {accent}; color: white }}
"""


class ModeSwitch(QWidget):
    """A row of joined buttons. The View menu lists the same actions."""

    def __init__(self, app_model: AppModel) -> None:
        super().__init__()
        self._app_model, self.group = app_model, QActionGroup(self)
        self.buttons: dict[Mode, QToolButton] = {}
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 0, 6, 0)
        row.setSpacing(0)
        for number, mode in enumerate(Mode, 1):
            action = self.group.addAction(QAction(mode.value, self, checkable=True))
            action.setShortcut(QKeySequence(f"Alt+{number}"))
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(tooltip(f"{ABOUT[mode]} ({keys})"))
            action.triggered.connect(partial(self._choose, mode))
            button = self.buttons[mode] = QToolButton()
            button.setDefaultAction(action)
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            row.addWidget(button)
        self.refresh()

    def refresh(self) -> None:
        self.buttons[self._app_model.mode].defaultAction().setChecked(True)
        size = theme.system_font().pointSizeF()
        style = STYLE.format(**vars(theme.scheme), accent=theme.SERIES[0], size=size)
        if style != self.styleSheet():
            self.setStyleSheet(style)

    def _choose(self, mode: Mode, *_: object) -> None:
        self._app_model.set_mode(mode)
