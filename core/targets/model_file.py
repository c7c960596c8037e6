"""Model files: Python source that defines `log_density` and the other words of a `Target`."""

import contextlib
import hashlib
import inspect
import os
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from core.errors import DensityError, FileError, InputError
from core.targets.target import Target
from core.targets.tracebacks import users_traceback

# The working folder and the import path belong to the whole process.
_moving = threading.RLock()
_folders_left: list[Path] = []


@dataclass
class ModelFile:
    path: Path
    source: bytes
    # Modules beside the file stay private to it, so that two models can each have a `data.py`.
    neighbours: dict[str, ModuleType] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelFile, (self.path, self.source)

    @contextlib.contextmanager
    def at_home(self) -> Iterator[None]:
        """Let the model's code run in its own folder, as it would as a script."""
        folder = self.path.parent
        with _moving, _visiting(folder):
            known = set(sys.modules)
            sys.modules.update(self.neighbours)
            sys.path.insert(0, str(folder))
            try:
                yield
            finally:
                sys.path.remove(str(folder))
                for name in set(sys.modules) - known:
                    top = name.partition(".")[0]
                    beside = (folder / top).is_dir() or (folder / f"{top}.py").is_file()
                    if top not in known and beside and _lives_in(sys.modules[name], folder / top):
                        self.neighbours[name] = sys.modules.pop(name)

    def target(self) -> Target:
        words = vars(self._run())
        if "log_density" not in words:
            raise FileError(f"{self.path} defines no function log_density(x)")
        wanted = inspect.signature(Target).parameters
        try:
            loaded = Target(**{word: words[word] for word in wanted if word in words})
        except InputError as error:
            raise InputError(f"{self.path.name}: {error}") from None
        loaded.model_file, loaded.title = self, self.path.stem
        return loaded

    def _run(self) -> ModuleType:
        module = ModuleType(f"model_{hashlib.sha256(os.fsencode(self.path)).hexdigest()[:12]}")
        module.__file__ = str(self.path)
        sys.modules[module.__name__] = module  # dataclasses and numba's cache look it up
        try:
            with self.at_home():
                exec(compile(self.source, str(self.path), "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            trace = users_traceback(error)
            raise DensityError(f"{self.path.name} failed to load:\n{trace}") from None
        return module


@contextlib.contextmanager
def _visiting(folder: Path) -> Iterator[None]:
    _folders_left.append(Path.cwd())
    try:
        # A cluster's worker may lack the folder, which a model that stands alone does not need.
        with contextlib.chdir(folder) if folder.is_dir() else contextlib.nullcontext():
            yield
    finally:
        _folders_left.pop()


def users_path(path: str | os.PathLike[str]) -> Path:
    """A path as the user means it, even while another thread runs a model in its own folder."""
    return (*_folders_left, Path.cwd())[0] / Path(path).expanduser()


def _lives_in(module: ModuleType, stem: Path) -> bool:
    places = [getattr(module, "__file__", None) or "", *getattr(module, "__path__", [])]
    return any(place.startswith(str(stem)) for place in places)


def load_model(path: str | os.PathLike[str]) -> Target:
    """Run a model file and return its target."""
    try:
        source = users_path(path).read_bytes()
    except OSError as error:
        raise FileError(f"cannot read the model file {path}: {error.strerror}") from None
    return ModelFile(users_path(path).resolve(), source).target()
