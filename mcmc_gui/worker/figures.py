"""Draws the figures of `run.plot` in the worker, so that the window never loads matplotlib."""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import core

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mcmc_gui.worker.handler import RequestHandler

CLIPBOARD_DPI = 200


@dataclass(frozen=True)
class FigureSpec:
    """The call of `plot` that draws what a tab or a plot shows."""

    kind: str
    parameters: list[str] | None = None
    keywords: dict[str, Any] = field(default_factory=dict)
    run: str = ""  # its label; if none, the selected run

    def save(self, handler: RequestHandler, width: float, path: Path) -> None:
        core.save_figure(self._draw(handler, width), path, overwrite=True)

    def png(self, handler: RequestHandler, width: float) -> bytes:
        image = io.BytesIO()
        self._draw(handler, width).savefig(image, format="png", dpi=CLIPBOARD_DPI)
        return image.getvalue()

    def _draw(self, handler: RequestHandler, width: float) -> Figure:
        source = handler.source_of(self.run)
        if isinstance(source, core.Job):
            raise core.InputError("This figure needs a run that has ended: wait, or press Stop.")
        return source.plot(self.kind, parameters=self.parameters, width=width, **self.keywords)
