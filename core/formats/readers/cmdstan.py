"""CmdStan's CSV: one chain, with its settings in comments and sampler columns that end in __."""

import math
import re
from pathlib import Path

import numpy as np

from core.formats.readers.contents import Chain, Contents, UnreadableError, divergence_notices
from core.formats.readers.lines import cells_of, head_of
from core.formats.readers.numbers import Layout, read_numbers

END_OF_WARMUP = "# Adaptation terminated"


def read(path: Path) -> Contents | None:
    head = head_of(path)
    pairs = (re.match(r"\s*(\w+)\s*=\s*(\w+)", comment) for comment in head.comments)
    settings = {pair[1]: pair[2] for pair in pairs if pair}
    if "stan_version_major" not in settings or "," not in head.first:
        return None
    if (method := settings.get("method", "sample")) != "sample":
        raise UnreadableError(f"it comes from Stan's method {method}, which draws no Markov chain")
    names = cells_of(head.first, ",")
    numbers = read_numbers(path, head, Layout(names, ",", head.lines[0][0] + 1))
    warmup = numbers.comments.get(END_OF_WARMUP, _saved_warmup(settings))
    table = numbers.table[warmup:]
    notices = numbers.notices
    if warmup:
        notices.append(f"{warmup:,} draws of saved warm-up are left out.")
    if "divergent__" in names:
        notices += divergence_notices(table[:, names.index("divergent__")])
    columns = [(name, column) for column, name in enumerate(names) if not name.endswith("__")]
    return Contents("CmdStan", columns, [Chain(table, np.arange(len(table)))], notices)


def _saved_warmup(settings: dict[str, str]) -> int:
    """For a run that did not adapt, or is still in warm-up. RStan's name for it is `warmup`."""
    is_saved = settings.get("save_warmup") in ("1", "true")
    if not is_saved or settings.get("algorithm", "").lower() == "fixed_param":
        return 0
    steps = int(settings.get("num_warmup", settings.get("warmup", 0)))
    return math.ceil(steps / max(int(settings.get("thin", 1)), 1))
