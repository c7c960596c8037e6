"""Model files: Python source that defines `log_density` and the other arguments of a `Target`."""

import contextlib
import hashlib
import inspect
import os
import pkgutil
import site
import sys
import sysconfig
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import NamespaceLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from core.errors import DensityError, FileError, InputError, users_traceback
from core.targets.model_words import target_in
from core.targets.target import Target, target

# The working folder and the import path belong to the whole process.
_folder_lock = threading.RLock()
_previous_folders: list[Path] = []


@dataclass
class ModelFile:
    path: Path
    source: bytes
    # Its own modules and import path are private to it, so that each model can have a `data.py`.
    own_modules: dict[str, ModuleType] = field(default_factory=dict)
    added_paths: list[str] = field(default_factory=list)
    # The files of the top-level modules in those folders, by name.
    provided: dict[str, str] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelFile, (self.path, self.source)

    @contextlib.contextmanager
    def in_model_folder(self) -> Iterator[None]:
        """Let the model's code run in its own folder and with its own imports, as a script does."""
        with _folder_lock, _working_in(self.path.parent):
            hidden = {name: sys.modules.pop(name) for name in self._name_clashes()}
            sys.modules.update(self.own_modules)
            loaded, path = list(sys.modules), sys.path.copy()
            sys.path[:0] = [*self.added_paths, str(self.path.parent)]
            try:
                yield
            finally:
                added = [str(Path(entry).absolute()) for entry in sys.path if entry not in path]
                own = {entry: None for entry in added if not is_installed(entry)}
                self.added_paths = [entry for entry in own if entry != str(self.path.parent)]
                sys.path[:] = path + [e for e in added if e not in {*own, str(self.path.parent)}]
                if list(sys.modules) != loaded:
                    known = set(loaded) - self.own_modules.keys()
                    new = [name for name in set(sys.modules) - known if self._owns(name, known)]
                    self.own_modules |= {name: sys.modules[name] for name in new}
                for name, module in self.own_modules.items():
                    self.own_modules[name] = sys.modules.pop(name, module)
                sys.modules.update(hidden)

    @property
    def _folders(self) -> list[Path]:
        return [*map(Path, self.added_paths), self.path.parent]

    def _owns(self, name: str, known: set[str]) -> bool:
        top = name.partition(".")[0]
        stems = [folder / top for folder in self._folders]
        return top not in known and any(_lives_in(sys.modules[name], stem) for stem in stems)

    def _name_clashes(self) -> list[str]:
        """Modules that the process has loaded from elsewhere, under the name of one of ours."""
        tops = {
            name
            for name, stem in self.provided.items()
            if name in sys.modules and not _lives_in(sys.modules[name], Path(stem))
        }
        tops |= self.own_modules.keys() & sys.modules.keys()
        return (
            [name for name in list(sys.modules) if name.partition(".")[0] in tops] if tops else []
        )

    def _list_modules(self) -> None:
        for folder in reversed(self._folders):
            names = {module.name for module in pkgutil.iter_modules([str(folder)])}
            # A folder with no __init__.py is a package too, but yields to any that has one.
            names |= {
                name
                for name, module in list(sys.modules.items())
                if isinstance(getattr(module, "__loader__", None), NamespaceLoader)
                and any((folder / name).glob("*.py"))
            }
            # Hiding these would break the sampler itself.
            names -= {"__main__", "core", *sys.stdlib_module_names}
            self.provided |= {name: str(folder / name) for name in names}

    def target(self) -> Target:
        try:
            loaded = target_in(vars(self._run()))
        except InputError as error:
            raise InputError(f"{self.path.name}: {error}") from None
        if loaded is None:
            raise FileError(f"{self.path} defines no function log_density(x), and no target")
        loaded.model_file, loaded.title = self, self.path.stem
        return loaded

    def _run(self) -> ModuleType:
        self._list_modules()
        clashes, failure = self._name_clashes(), None
        module = ModuleType(f"model_{hashlib.sha256(os.fsencode(self.path)).hexdigest()[:12]}")
        module.__file__ = str(self.path)
        sys.modules[module.__name__] = module  # dataclasses and numba's cache look it up
        try:
            with self.in_model_folder():
                exec(compile(self.source, str(self.path), "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            failure = DensityError(f"{self.path.name} failed to load:\n{users_traceback(error)}")
        self._list_modules()
        # It has added a folder to the path, and may have been given the caller's module instead.
        if set(self._name_clashes()) - set(clashes):
            self.own_modules = {}
            return self._run()
        if failure:
            raise failure
        return module


@contextlib.contextmanager
def _working_in(folder: Path) -> Iterator[None]:
    _previous_folders.append(Path.cwd())
    try:
        # A cluster's worker may lack the folder, which a model that stands alone does not need.
        with contextlib.chdir(folder) if folder.is_dir() else contextlib.nullcontext():
            yield
    finally:
        _previous_folders.pop()


def users_path(path: str | os.PathLike[str]) -> Path:
    """A path as the user means it, even while another thread runs a model in its own folder."""
    return (*_previous_folders, Path.cwd())[0] / Path(path).expanduser()


@cache
def is_installed(path: str) -> bool:
    """Whether it lies among Python's own modules, the installed ones, or ours."""
    return any(Path(path).is_relative_to(folder) for folder in _installed_folders())


@cache
def _installed_folders() -> list[str]:
    libraries = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return [*libraries, str(Path(__file__).parents[1])]


def _lives_in(module: ModuleType, stem: Path) -> bool:
    """Whether it is `stem.py` or the like, or lies in the package `stem`."""
    spec = getattr(module, "__spec__", None)
    places = [spec.origin or "", *(spec.submodule_search_locations or [])] if spec else []
    real = (os.path.realpath(place) + os.sep for place in places if place)
    start = os.path.realpath(stem.parent) + os.sep + stem.name
    return any(place.startswith((start + ".", start + os.sep)) for place in real)


def load_model(path: str | os.PathLike[str]) -> Target:
    """Run a model file and return its target."""
    try:
        source = users_path(path).read_bytes()
    except OSError as error:
        raise FileError(f"cannot read the model file {path}: {error.strerror}") from None
    return ModelFile(users_path(path).resolve(), source).target()


TARGET_KEYWORDS = set(inspect.signature(Target).parameters) - {"log_density", "start"}
OF_BUILTINS = {"dim", "gradient"}


def split_target_keywords(keywords: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords that belong to `Target`, and the rest."""
    own = {keyword: value for keyword, value in keywords.items() if keyword in TARGET_KEYWORDS}
    return own, {
        keyword: value for keyword, value in keywords.items() if keyword not in TARGET_KEYWORDS
    }


def as_target(given: Any, start: Any = None, **keywords: Any) -> Target:
    """From a target, a function, a built-in's name or the path of a model file."""
    if (
        isinstance(given, str)
        and not given.lower().endswith(".py")
        and keywords.keys() <= OF_BUILTINS
    ):
        return target(given, **keywords)
    if not isinstance(given, Target | str | os.PathLike):
        return Target(given, start=start, **keywords)
    if keywords:
        raise InputError(
            f"{', '.join(keywords)} can go only with a function: this target has its own"
        )
    return given if isinstance(given, Target) else load_model(given)
