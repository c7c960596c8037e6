"""Tracebacks that begin at the user's own line."""

import traceback
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def users_traceback(error: BaseException) -> str:
    frames = error.__traceback__
    while frames and Path(frames.tb_frame.f_code.co_filename).is_relative_to(_PACKAGE):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
