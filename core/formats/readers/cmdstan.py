"""CmdStan's CSV: one chain, with its settings in comments and sampler columns that end in __."""

import math
import re
from pathlib import Path

import numpy as np

from core.formats.readers.contents import Chain, Contents, UnreadableError
from core.formats.readers.layout import header_layout
from core.formats.readers.text import head_of, read_table
from core.formats.samples import DIVERGING, LP

END_OF_WARMUP = "Adaptation terminated"
STATS = {"lp__": LP, "divergent__": DIVERGING}


def read(path: Path) -> Contents | None:
    head = head_of(path)
    pairs = (re.match(r"\s*(\w+)\s*=\s*(\w+)", comment) for comment in head.comments)
    settings = {pair[1]: pair[2] for pair in pairs if pair}
    if "stan_version_major" not in settings or not head.lines:
        return None
    if (method := settings.get("method", "sample")) not in ("sample", "sampling"):
        raise UnreadableError(f"it comes from Stan's method {method}, which draws no Markov chain")
    table = read_table(path, head, header_layout(head, *head.lines[0]))
    names, notices = table.layout.names, table.notices
    ends = (row for row, comment in table.comments if comment == END_OF_WARMUP)
    if warmup := next(ends, _saved_warmup(settings)):
        notices.append(f"{warmup:,} draws of saved warm-up are left out.")
    stats = {stat: table[name] for name, stat in STATS.items() if name in names}
    chain = Chain(table.values, np.arange(warmup, len(table.values)), stats)
    columns = [(name, column) for column, name in enumerate(names) if not name.endswith("__")]
    return Contents("CmdStan", columns, [chain], notices)


def _saved_warmup(settings: dict[str, str]) -> int:
    """For a run that did not adapt, or is still in warm-up. RStan's name for it is `warmup`."""
    is_saved = settings.get("save_warmup") in ("1", "true")
    if not is_saved or settings.get("algorithm", "").lower() == "fixed_param":
        return 0
    steps = int(settings.get("num_warmup", settings.get("warmup", 0)))
    return math.ceil(steps / max(int(settings.get("thin", 1)), 1))
