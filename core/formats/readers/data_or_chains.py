"""Whether a file plainly holds measurements or a sampler's draws, judged by its first lines."""

import lzma
import os
import re
import zlib

import numpy as np

from core.formats.readers import is_side_file, table
from core.formats.readers.contents import UnreadableError
from core.formats.readers.data_table import SPREADSHEETS
from core.formats.readers.headerless import PTMCMC_NAME
from core.formats.readers.layout import NUMBER, table_layout
from core.formats.readers.text import Head, beside, cells_of, head_of, uncompressed
from core.targets.model_file import users_path

TEXT_TABLES = (".csv", ".tsv", ".txt", ".dat", ".tab")
# Nobody keeps a chain of fewer rows.
FEW_ROWS = 100
_SAMPLERS_OWN = (table.LOG_POSTERIOR, table.LOG_DENSITY, table.SAMPLER_COLUMN, table.DIVERGENT)
_SAMPLERS_WORD = re.compile(
    r"\.?(chain|walker|draw|post|posterior|likelihood|lnl|logl)", re.IGNORECASE
)
_UNIT = re.compile(r".*\w\s+[(\[][^\d].*[)\]]|\w+\s+/\s+\w+")


def data_or_chains(file: str | os.PathLike[str]) -> str:
    """Gives "data" or "chains" where that is plain, and else "either"."""
    path = users_path(file)
    if path.suffix.lower() in SPREADSHEETS:
        return "data"
    plain = uncompressed(path)
    if not path.is_file() or plain.suffix.lower() not in TEXT_TABLES:
        return "chains"
    root = re.sub(r"[_.]\d+$", "", plain.stem)
    has_names = beside(path, f"{root}.paramnames", f"{plain.stem}.paramnames", "CODAindex.txt")
    if has_names or is_side_file(path) or PTMCMC_NAME.fullmatch(plain.stem):
        return "chains"
    try:
        return _by_contents(head_of(path))
    except (OSError, EOFError, UnicodeDecodeError, lzma.LZMAError, zlib.error):
        return "either"


def _by_contents(head: Head) -> str:
    # A sampler's header may be any of the comments, or the first line below them.
    words = re.findall(r"[\w.]+", " ".join([*head.comments[:1], *head.comments[-1:], head.first]))
    if any(pattern.fullmatch(word) for word in words for pattern in _SAMPLERS_OWN):
        return "chains"
    if any("--" in name for comment in head.comments[:1] for name in comment.split("\t")[:-1]):
        return "chains"  # CosmoSIS writes section--name
    is_short = len(head.lines) < FEW_ROWS and sum(len(line) for _, line in head.lines) < 20_000
    try:
        layout, _ = table_layout(head)
    except UnreadableError:
        return "data" if is_short or (head.lines[1:] and not head.comments) else "either"
    names = layout.names
    counters = (table.DRAW, table.WEIGHTS) if not is_short else ()
    if any(each.fullmatch(name) for name in names for each in (_SAMPLERS_WORD, *counters)):
        return "chains"
    if is_short or any(map(_UNIT.fullmatch, names)):
        return "data"
    rows = [cells_of(line, layout.delimiter) for at, line in head.lines if at >= layout.first_line]
    columns = zip(*(row for row in rows if len(row) == len(names)), strict=True)
    return "data" if any(map(_is_predictor, names, columns)) else "either"


def _is_predictor(name: str, cells: tuple[str, ...]) -> bool:
    """Whether a column is in order, as no parameter's draws are, and is no count of the draws."""
    numbers = [cell.replace(",", ".") for cell in cells if NUMBER.fullmatch(cell)]
    try:
        values = np.array(numbers, float)
    except ValueError:
        return False
    if len(values) < FEW_ROWS // 2 or not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    if not name:  # nested samples are in order too, but never evenly spaced
        return bool(np.any(values % 1) and steps[0] and np.allclose(steps, steps[0], 0.01, 0))
    counts = (table.PERHAPS_DRAW, table.CHAIN, table.NESTED_COLUMN, table.PERHAPS_WEIGHTS)
    is_count = any(each.fullmatch(name) for each in counts) or name in ("i", "n", "X", "#", "id")
    is_sorted = np.all(steps >= 0) or np.all(steps <= 0)
    return bool(is_sorted and np.count_nonzero(steps) > 4 and not is_count)
