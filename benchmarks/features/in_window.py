"""Features in the window: opening files, and then each of the tabs that go with them."""

import os
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.features import inputs
from benchmarks.features.feature import Feature
from benchmarks.window import EventLoopMonitor
from mcmc_gui.qt_app import Application
from mcmc_gui.worker.requests import TABS

the_application = cache(Application)  # Qt allows a process only one


class WindowFeature(Feature):
    """Its work takes the window, and the input."""

    @contextmanager
    def prepared(self, size: int) -> Iterator[Callable[[], object]]:
        made, home = self.make(size), str(Path.cwd())
        Path("first").mkdir()
        with chdir("first"):  # a window with no file would run its demonstration
            first = inputs.chain_files(1)
        own = {"XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home, "QT_QPA_PLATFORM": "offscreen"}
        with patch.dict(os.environ, own), the_application() as application:
            window = application.open_window(first)
            app_model, monitor = window.app_model, EventLoopMonitor(window)

            def settle() -> None:
                monitor.until(lambda _: app_model.is_up_to_date or app_model.error_message)
                if app_model.error_message:
                    raise RuntimeError(app_model.error_message)

            def work() -> None:
                self.work(window, made)
                settle()
                for tab in TABS[app_model.mode]:
                    app_model.select(tab=tab)
                    settle()

            settle()
            yield work


def open_session(window: Any, path: Path) -> None:
    window.app_model.open_session(path)


def open_chains(window: Any, paths: Path | list[Path]) -> None:
    window.app_model.open_chains(paths if isinstance(paths, list) else [paths])


def open_table(window: Any, path: Path) -> None:
    window.fitting.open(path)


def session(what: str, size: int, unit: str, make: Callable[[int], Any]) -> Feature:
    return WindowFeature(f"Open a session: {what}", size, unit, inputs.saved(make), open_session)


def chains(what: str, size: int, unit: str, make: Callable[[int], Any]) -> Feature:
    return WindowFeature(f"Open chains: {what}", size, unit, make, open_chains)


FEATURES = [
    session("long run", 10_000, "draws", inputs.long_run),
    session("array", 100, "elements", inputs.wide_run),
    session("derived array", 200, "elements", inputs.derived_run),
    session("integers", 20, "integers", inputs.integer_run),
    session("fit", 1000, "rows", inputs.fit_run),
    session("many runs", 4, "runs", inputs.session),
    chains("long run", 10_000, "draws", inputs.exported(inputs.long_run, ".csv")),
    chains("array", 100, "elements", inputs.exported(inputs.wide_run, ".csv")),
    chains("logs", 10, "files", inputs.chain_files),
    WindowFeature("Open a table", 10_000, "rows", inputs.decay_file, open_table),
]
