"""What a printed summary shows of long arrays and of the probabilities of integers."""

import math
from collections.abc import Mapping, Sequence

from core.diagnostics.columns import Columns
from core.diagnostics.integers import Probabilities, Probability
from core.diagnostics.table import Row
from core.diagnostics.text import UNKNOWN, listed, printable, to_error

# A longer array is folded to its first few elements and those that mix worst.
MAX_UNFOLDED, FIRST_ELEMENTS = 12, 3
MAX_VALUES = 5
# If no value is this likely, the likeliest are an accident of the draws.
MIN_PROBABILITY = 0.02
NEVER = Probability(0.0, math.nan)


def folded(rows: Sequence[Row], columns: Columns, source: str) -> tuple[list[Row], list[str]]:
    """The rows to show, and a line for each array that has lost some. `source` has them all."""
    by_name, hidden, lines = {row.name: row for row in rows}, set[str](), []
    for name, members in columns.members.items():
        own = [by_name[each] for each in members if each in by_name]
        is_check = name in columns.model_checks
        if len(own) <= (1 if is_check else MAX_UNFOLDED):
            continue
        worst = _worst_mixing(own)[: 1 if is_check else None]
        shown = {*worst, *(row.name for row in own[: 0 if is_check else FIRST_ELEMENTS])}
        hidden |= {row.name for row in own} - shown
        which = f" ({listed(worst)} mix{'es' * (len(worst) == 1)} worst)" if worst else ""
        lines.append(
            f"{len(own) - len(shown):,} of the {len(own):,} elements of {printable(name)} are "
            f"left out{which}. See {source}[{name!r}], or the summary as CSV or JSON."
        )
    return [row for row in rows if row.name not in hidden], lines


def _worst_mixing(rows: Sequence[Row]) -> list[str]:
    """The one with the least ESS, and the one with the greatest R-hat."""
    if not (judged := [row for row in rows if not math.isnan(row.ess_bulk)]):
        return []
    slowest = min(judged, key=lambda row: min(row.ess_bulk, row.ess_tail))
    return list(dict.fromkeys([slowest.name, max(judged, key=lambda row: row.rhat).name]))


def probability_table(
    found: Mapping[str, Probabilities], shown: Sequence[Row], columns: Columns
) -> tuple[list[list[str]], list[str]]:
    """Cells for the integers among `shown`, and notes. Of many flags, the likeliest are shown."""
    wanted, lines = {row.name for row in shown}, []
    flags = {name: each.get(1, NEVER) for name, each in found.items() if each.keys() <= {0, 1}}
    for name, members in columns.members.items():
        if len(members) > MAX_UNFOLDED and flags.keys() >= set(members):
            ranked = sorted(members, key=lambda each: -flags[each].probability)
            wanted = (wanted - set(members)) | set(ranked[:MAX_UNFOLDED])
            rest = [flags[each].probability for each in ranked[MAX_UNFOLDED:]]
            lines.append(
                f"The other {len(rest):,} flags of {printable(name)} are 1 with probabilities "
                f"from {rest[-1]:.2g} to {rest[0]:.2g}. See summary.probabilities."
            )
    cells = []
    for name in filter(wanted.__contains__, found):
        own = [_cells(1, flags[name])] if name in flags else _likeliest(found[name])
        cells += [[printable(name) * (index == 0), *each] for index, each in enumerate(own)]
    return [["", "value", "probability", "mcse"], *cells] if cells else [], lines


def _likeliest(found: Probabilities) -> list[list[str]]:
    ranked = sorted(found, key=lambda value: -found[value].probability)
    if (top := found[ranked[0]].probability) < MIN_PROBABILITY:
        return [[f"{min(found)} to {max(found)}", f"each ≤ {top:.2g}", UNKNOWN]]
    count = MAX_VALUES + (len(found) == MAX_VALUES + 1)
    cells = [_cells(value, found[value]) for value in sorted(ranked[:count])]
    if rest := ranked[count:]:
        total = sum(found[value].probability for value in rest)
        cells.append([f"{len(rest):,} others", f"{total:#.2g}", UNKNOWN])
    return cells


def _cells(value: int, found: Probability) -> list[str]:
    return [str(value), *(to_error(number, found.mcse) for number in found)]
