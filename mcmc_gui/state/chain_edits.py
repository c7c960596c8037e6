"""The changes that the user can make to the list of chain files, and a burn-in as text."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import core
from mcmc_gui.state.app_model import AppModel
from mcmc_gui.state.fields import as_text, parse
from mcmc_gui.worker.chain_list import ChainList
from mcmc_gui.worker.handler import RequestHandler
from mcmc_gui.worker.requests import Mode


def parse_burn_in(text: str) -> float:
    """A count, or a fraction from a percentage or from a number under 1."""
    text = text.strip()
    is_percentage = text.endswith("%")
    try:
        number = parse("burn-in", int, text.removesuffix("%") or text) or 0
    except core.InputError:
        number = -1
    number = number / 100 if is_percentage else number
    if 0 < number < 1:
        return number
    if number == 0 or (number > 0 and number % 1 == 0 and not is_percentage):
        return int(number)
    raise core.InputError(
        f"The burn-in must be a count of draws such as 500, or a share under 100% such as 10%, "
        f"not {text!r}."
    )


def burn_in_text(burn_in: float) -> str:
    return f"{100 * burn_in:g}%" if 0 < burn_in < 1 else as_text(int(burn_in))


def lacks_chains(app_model: AppModel) -> bool:
    """In the mode for chains, with none to show. Runs from another mode are not shown there."""
    return app_model.mode is Mode.CHAINS and not (app_model.frame.files and app_model.frame.runs)


class ChainEdits:
    def __init__(self, app_model: AppModel) -> None:
        self._app_model = app_model

    def add(self, paths: list[Path]) -> None:
        request = self._request(partial(ChainList.add, paths=paths))
        self._app_model.run_task(f"Reading {paths[0].name}…", request)

    def remove(self, path: Path) -> None:
        self._app_model.send(self._request(partial(ChainList.remove, path=path)))

    def set_burn_in(self, paths: list[Path], burn_in: float) -> None:
        edit = partial(ChainList.set_burn_in, paths=paths, burn_in=burn_in)
        self._app_model.send(self._request(edit))

    def set_pooled(self, is_pooled: bool) -> None:
        self._app_model.send(self._request(partial(ChainList.set_pooled, is_pooled=is_pooled)))

    def _request(self, edit: Callable[[ChainList], None]) -> Callable[[RequestHandler], None]:
        return partial(RequestHandler.edit_chains, edit=edit)
