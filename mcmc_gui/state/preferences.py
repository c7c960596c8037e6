"""What is remembered from one launch to the next."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import platformdirs

import core

MAX_RECENT = 8


def _file() -> Path:
    return platformdirs.user_config_path("mcmc-tuner") / "window.json"


@dataclass
class Preferences:
    theme: str = "system"
    teaching: bool = False
    zoom: int = 0  # steps of text size
    geometry: str = ""  # Qt's own bytes in hexadecimal, as is the next
    panels: str = ""
    folder: str = ""
    asks_before_runs: bool = True
    figure_width: float = core.FIGURE_WIDTHS["page"]  # in inches
    recent: list[list[str]] = field(default_factory=list)  # chains may be several files
    forms: dict[str, str] = field(default_factory=dict)  # as they were at the last Run

    @classmethod
    def load(cls) -> "Preferences":
        """Whatever in the file is missing or damaged takes its default."""
        loaded = cls()
        with suppress(OSError, ValueError, AttributeError):
            for name, value in json.loads(_file().read_text(encoding="utf-8")).items():
                if name in vars(loaded) and type(value) is type(vars(loaded)[name]):
                    setattr(loaded, name, value)
        return loaded

    def save(self) -> None:
        with suppress(OSError):
            _file().parent.mkdir(parents=True, exist_ok=True)
            _file().write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    def add_recent(self, paths: list[Path]) -> None:
        names = [str(path) for path in paths]
        self.recent = [names, *(each for each in self.recent if each != names)][:MAX_RECENT]
        self.folder = str(paths[0].parent)
        self.save()
