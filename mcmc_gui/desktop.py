"""The Qt application and its windows, from the first frame to a clean exit."""

import gc
import signal
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from mcmc_gui import theme
from mcmc_gui.state.workbench import Workbench
from mcmc_gui.window import Window


class Desktop:
    def __init__(self) -> None:
        self.app = QApplication(["mcmc-gui"])
        self.app.setApplicationName("mcmc-tuner")
        theme.apply(self.app)
        self._windows: list[Window] = []
        signal.signal(signal.SIGINT, lambda *_: self.app.closeAllWindows())
        # A full collection over Qt's many classes would drop several frames.
        gc.freeze()

    def open_window(self, file: Path | None = None) -> Window:
        """Show a saved session, or else start the classic comparison."""
        window = Window(Workbench())
        self._windows.append(window)
        if file is None:
            window.run_classic()
        else:
            window.bench.open(file)
        window.show()
        return window

    def __enter__(self) -> "Desktop":
        return self

    def __exit__(self, *error: object) -> None:
        # PySide crashes at exit if widgets outlive the application.
        for window in self._windows:
            window.bench.abandon()
            window.close()
            window.deleteLater()
        self._windows.clear()
        self.app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
