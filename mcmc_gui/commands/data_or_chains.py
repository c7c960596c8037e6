"""Opens a file as data to fit or as chains, and offers the other reading."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QPushButton

from mcmc_gui.state.app_model import AppModel
from mcmc_gui.views.status import Banner
from mcmc_gui.worker.fit_runs import kind_of_file
from mcmc_gui.worker.requests import Mode

READ_AS = {Mode.FIT: "data to fit", Mode.CHAINS: "a sampler's chains"}
BUTTONS = {Mode.FIT: "Fit it as data", Mode.CHAINS: "Read it as chains"}
TEXT_TABLES = (".csv", ".tsv", ".txt", ".dat", ".tab", ".log", ".gz", ".xz", ".bz2", "")


def reading_for(kind: str, mode: Mode, is_text: bool) -> Mode:
    """`kind` is from `core.data_or_chains`. Only what is plainly not so overrules the mode."""
    if kind == "either":
        return Mode.FIT if mode is Mode.FIT else Mode.CHAINS
    # A chain that has only just begun is as short as a table of data.
    is_chains = kind == "chains" or (mode is Mode.CHAINS and is_text)
    return Mode.CHAINS if is_chains else Mode.FIT


class DataOrChains:
    def __init__(
        self,
        app_model: AppModel,
        open_table: Callable[[Path], None],
        open_chains: Callable[[list[Path]], None],
    ) -> None:
        self._app_model, self._open_table, self._open_chains = app_model, open_table, open_chains
        self._offer: tuple[Path, Mode] | None = None  # a file, and how it was read
        self._modes: tuple[Mode, ...] = ()  # in which the offer stands
        self.banner, self.other = Banner(is_error=False), QPushButton()
        row = self.banner.layout()
        assert isinstance(row, QHBoxLayout)
        row.insertWidget(1, self.other)
        self.banner.dismiss.clicked.connect(self.withdraw)
        self.other.clicked.connect(self._read_otherwise)

    def open(self, paths: list[Path]) -> None:
        """Several files, or a folder, are chains."""
        path, app_model = paths[0], self._app_model
        if len(paths) > 1 or not path.is_file():
            self._open_chains(paths)
            return
        is_text = path.suffix.lower() in TEXT_TABLES

        def read(kind: str) -> None:
            self._read(path, reading_for(kind, app_model.mode, is_text), is_text)

        request = partial(kind_of_file, path=path)
        app_model.run_task(f"Reading {path.name}…", request, read)

    def withdraw(self) -> None:
        self._offer = None
        self.refresh()

    def refresh(self) -> None:
        mode = self._app_model.mode
        if self._offer and mode is self._offer[1]:
            self._modes = (mode,)
        if self._offer is None or mode not in self._modes:
            self._offer = None
            self.banner.set_text("")
            return
        path, reading = self._offer
        self.banner.set_text(f"{path.name} is taken for {READ_AS[reading]}.")
        self.other.setText(BUTTONS[_other(reading)])

    def _read(self, path: Path, reading: Mode, has_other: bool) -> None:
        """The offer comes first, so that it stands if this reading fails."""
        self._offer = (path, reading) if has_other else None
        self._modes = reading, self._app_model.mode
        self._open_table(path) if reading is Mode.FIT else self._open_chains([path])
        self.refresh()

    def _read_otherwise(self) -> None:
        if self._offer and self._app_model.can_start:
            self._read(self._offer[0], _other(self._offer[1]), True)


def _other(reading: Mode) -> Mode:
    return Mode.CHAINS if reading is Mode.FIT else Mode.FIT
