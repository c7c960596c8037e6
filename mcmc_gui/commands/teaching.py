"""Teaching mode and the size of text: what the audience of a lecture sees."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from mcmc_gui import theme
from mcmc_gui.commands.actions import action
from mcmc_gui.state.preferences import Preferences


class Teaching:
    def __init__(
        self, window: QWidget, preferences: Preferences, on_panels: Callable[[], None]
    ) -> None:
        self._window, self._preferences = window, preferences
        make = partial(action, window)
        about = "Large text, thick lines and fewer plots, for a projector"
        self.toggle = make("&Teaching mode", "Ctrl+T", self._toggle, about)
        self.toggle.setIconText("Teach")
        self.panels = make("Side &panels", "F9", on_panels)
        self.full_screen = make("&Full screen", "F11", self._toggle_full_screen)
        self.larger = make("Lar&ger text", "", partial(self._zoom, 1))
        self.larger.setShortcuts([QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")])
        self.smaller = make("S&maller text", "Ctrl+-", partial(self._zoom, -1))
        self.usual = make("&Usual text size", "Ctrl+0", partial(self._zoom, 0))
        for each in (self.toggle, self.panels):
            each.setCheckable(True)
        self._was_teaching: bool | None = None

    def add_to(self, menu: QMenu) -> None:
        menu.addSeparator()
        menu.addActions([self.toggle, self.panels, self.full_screen])
        menu.addActions([self.larger, self.smaller, self.usual])

    def start(self, controls: Sequence[QWidget]) -> None:
        """Apply the saved sizes. `controls` are for the lecturer, and keep the system's size."""
        for widget in controls:
            widget.setFont(theme.system_font())
        self._apply()
        self.refresh()

    def refresh(self) -> None:
        """Follow the theme, which every window shares."""
        if self._was_teaching != theme.scheme.is_teaching:
            self._was_teaching = theme.scheme.is_teaching
            self.toggle.setChecked(self._was_teaching)
            self.panels.setChecked(not self._was_teaching)

    def _toggle(self) -> None:
        self._preferences.teaching = not self._preferences.teaching
        self._apply()

    def _zoom(self, steps: int) -> None:
        zoom = self._preferences.zoom + steps if steps else 0
        self._preferences.zoom = min(max(zoom, theme.ZOOMS[0]), theme.ZOOMS[-1])
        self._apply()

    def _apply(self) -> None:
        theme.set_sizes(self._preferences.teaching, self._preferences.zoom)

    def _toggle_full_screen(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)
