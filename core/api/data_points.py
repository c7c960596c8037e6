"""A first look at a table: which columns to plot, and their points."""

import re

import numpy as np

from core.errors import InputError
from core.formats.readers.data_columns import DataTable
from core.plotdata.fit import MAX_POINTS, is_logarithmic
from core.plotdata.fit_types import DataPoints

_ERROR = re.compile(
    r"(^|[\W_])(err(ors?)?|sigma|sd|sem?|std(ev|dev|err)?|unc(ert\w*)?|dy|yerr)($|[\W_])|[±σΔ]",
    re.IGNORECASE,
)
_ERROR_OF_X = re.compile(r"dx|xerr|x[\W_].*|.*[\W_]x", re.IGNORECASE)
_LABEL = re.compile(r"#|id|no\.?|index|row|run|sample|trial|rep(licate)?|unnamed.*", re.IGNORECASE)


def guess_columns(table: DataTable) -> tuple[str, str, str | None]:
    """The likely x, y and error of y, from names and order. A lone column has "" for x."""
    if not table.numeric:
        raise InputError(f"{table.source or 'the table'} has no column of numbers")
    # A table of two columns has no room for errors, whatever they are called.
    errors = [name for name in table.numeric[2:] if _ERROR.search(name)]
    values = [name for name in table.numeric if name not in errors]
    measured = [name for name in values if not (_LABEL.fullmatch(name) or name in ("dx", "xerr"))]
    values = measured if len(measured) > 1 else values
    by_name = {name.casefold(): name for name in values}
    x = by_name.get("x") or next((n for n in values if n.casefold() != "y"), "")
    y = by_name.get("y") or next((name for name in values if name != x), x)
    after = table.numeric[table.numeric.index(y) + 1 :]
    # A further measured column may be what a later error belongs to.
    reach = next((at for at, name in enumerate(after) if name in measured), len(after))
    error = next((n for n in after[:reach] if n in errors and not _ERROR_OF_X.fullmatch(n)), None)
    return "" if x == y else x, y, error


def data_points(table: DataTable, x: str, y: str, error: str | None = None) -> DataPoints:
    """The rows that have all of these columns. With "" for `x`, against the rows' numbers."""
    columns = np.array(
        [table[x] if x else table.rows, table[y], *([table[error]] if error else [])]
    )
    kept = np.flatnonzero(~np.isnan(columns).any(axis=0))
    missing, caption = len(table) - len(kept), ""
    gaps = f"Left out for a missing value: {missing:,} of {len(table):,} rows." * bool(missing)
    if len(kept) > MAX_POINTS:
        caption = f"{MAX_POINTS:,} of {len(kept):,} rows are drawn."
        kept = np.sort(np.random.default_rng(0).choice(kept, MAX_POINTS, replace=False))
    across, up, *errors = columns[:, kept]
    is_log = len(kept) > 0 and is_logarithmic(across)
    sizes = errors[0] if errors else None
    return DataPoints(x or "row", y, is_log, across, up, sizes, caption, gaps)
