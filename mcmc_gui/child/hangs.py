"""Finds a model that has not come back from a call, and the line that it is on."""

from __future__ import annotations

import sys
import time
import traceback
from collections.abc import Iterable

import core

# A call that is merely in hand gets this long to return.
PATIENCE_SECONDS = 0.05


class Wedged(Exception):
    """No model can be run in this process any more."""


class Hangs:
    """Stop leaves a call that never returns in its thread, where it holds the model's lock."""

    def __init__(self) -> None:
        self.found = False

    def check(self, targets: Iterable[core.Target]) -> str:
        """Once all jobs have ended: say where a model is still at work, if one is."""
        files = {str(target.model_file.path) for target in targets if target.model_file}
        if _places(files):
            time.sleep(PATIENCE_SECONDS)
        if not (places := _places(files)):
            return ""
        self.found = True
        return (
            "The model had not returned from a call, which was abandoned. If it never returns, "
            f"look for an endless loop here:\n{''.join(traceback.format_list(places)).rstrip()}"
        )


def _places(files: set[str]) -> list[traceback.FrameSummary]:
    for frame in sys._current_frames().values() if files else []:
        if places := [each for each in traceback.extract_stack(frame) if each.filename in files]:
            return places
    return []
