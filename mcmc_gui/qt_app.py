"""The Qt application and its windows, from the first frame to a clean exit."""

import gc
import signal
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from mcmc_gui import theme
from mcmc_gui.state.preferences import Preferences
from mcmc_gui.window import Window

ICON = Path(__file__).parent / "resources" / "icon.svg"


class Application:
    def __init__(self) -> None:
        self.app = QApplication(["mcmc-gui"])
        self.app.setApplicationName("mcmc-tuner")
        self.app.setWindowIcon(QIcon(str(ICON)))
        self._preferences = Preferences.load()
        self._windows: list[Window] = []
        self.app.styleHints().colorSchemeChanged.connect(
            lambda _: theme.apply(self._preferences.theme)
        )
        signal.signal(signal.SIGINT, lambda *_: self.app.closeAllWindows())
        # SIGTERM asks no questions, so unsaved runs stay in the autosave folder.
        signal.signal(signal.SIGTERM, lambda *_: self.app.exit())
        # Exempt Qt's many objects from garbage collection, whose full pass would drop frames.
        gc.freeze()

    def open_window(self, files: list[Path]) -> Window:
        window = Window(self._preferences)
        self._windows.append(window)
        window.show()
        window.open_initial(files)
        return window

    def __enter__(self) -> "Application":
        return self

    def __exit__(self, *error: object) -> None:
        # PySide crashes at exit if widgets outlive the application.
        for window in self._windows:
            window.shut_down()
            window.deleteLater()
        self._windows.clear()
        self.app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
