"""Any table with a row for each draw, or for each value: what its columns mean."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.arrays import Floats
from core.diagnostics.text import listed
from core.formats.exports.draws import CAVEAT_COLUMNS, header_for
from core.formats.readers import headerless
from core.formats.readers.contents import (
    LOG_WEIGHT,
    MIN_ROWS,
    Chain,
    Contents,
    UnreadableError,
    is_by_likelihood,
    numbered_names,
    rows_by_chain,
    with_caveats,
)
from core.formats.readers.layout import Codes, table_layout, text_columns
from core.formats.readers.text import (
    END_OF_WARMUP,
    Head,
    Layout,
    Table,
    cells_of,
    head_of,
    read_table,
)
from core.formats.samples import DIVERGING, LP, WEIGHT
from core.writing import spreadsheet_text


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


CHAIN = _any(r"\.?(chain|walker|replicate)s?([ _.]?(id|no|number|index))?_*")
DRAW = _any(r"\.?(draw|iter|iteration)s?([ _.]?(id|no|number|index))?_*")
# These may be parameters too, so they number the draws only if their values rise.
PERHAPS_DRAW = _any(r"step|sample|state|gen|generation|index|unnamed: \d+|")
VARIABLE, VALUE = _any(r"\.?(variable|parameter|param|name|key|term)"), _any(r"\.?value")

LOG_POSTERIOR = _any(r"lp|lp__|(log|ln)_?(post|posterior|prob)")
LOG_DENSITY = _any(r"(minus)?(log|ln)_?(post|posterior|prob|like|likelihood)")
DIVERGENT = _any(r"divergent_*|diverging|numerical_error")
SAMPLER_COLUMN = _any(r".*__|(minus)?(log|ln)_?prior")
# Turing's, which always include hamiltonian_energy.
TURING_COLUMN = _any(
    r".*hamiltonian_energy.*|(nom_)?step_size|acceptance_rate|is_accept|n_steps|tree_depth"
    r"|log_density|logjoint"
)
WEIGHTS = _any(r"\.?((log|ln)_?(weights?|wt)|(sample|importance|posterior)_weights?)")
# A width or a length may be called so, and these are a sampler's only beside other signs.
PERHAPS_WEIGHTS = _any(r"\.?weights?|(log|ln)_?w")
PERHAPS_LIKELIHOOD = _any(r"(log|ln)_?l")
NESTED_COLUMN = _any(r"(log|ln)_?(l(_birth)?|vol|z(_?err)?)|nlive|like|post|prior")


def read(path: Path) -> Contents:
    head = head_of(path)
    if found := _own_export(path, head):
        return found
    layout, notices = table_layout(head)
    names = layout.names
    variable = next((at for at in text_columns(layout) if VARIABLE.fullmatch(names[at])), None)
    value = next((at for at, name in enumerate(names) if VALUE.fullmatch(name)), None)
    if variable is not None and value is not None:
        table = _pivoted(path, head, layout, variable, value)
    else:
        table = read_table(path, head, layout)
    if any(row and comment == END_OF_WARMUP for row, comment in table.comments):
        raise UnreadableError("it holds Stan's warm-up, and not the comments that open Stan's file")
    found = None if any(names) else headerless.recognise(path, table)
    found = found or _contents(table)
    return replace(found, notices=notices + found.notices)


def _own_export(path: Path, head: Head) -> Contents | None:
    """In ours a parameter may be called `chain`, `draw`, `lp` or `weight`."""
    header = cells_of(head.first, ",")
    marks = {text: column for text, column in CAVEAT_COLUMNS.items() if column in header}
    for known in ([LP], [LP, WEIGHT], [LP, DIVERGING], [LP, WEIGHT, DIVERGING]):
        stats = [*known, *marks.values()]
        cells = header[2 : -len(stats)]
        names = [cell[1:] if spreadsheet_text(cell[1:]) == cell else cell for cell in cells]
        if header == header_for(names, stats) and "divergent__" not in names:
            break
    else:
        return None
    table = read_table(path, head, Layout(header, ",", head.lines[0][0] + 1, from_sampler=False))
    values = table.values
    rows, notices = rows_by_chain(len(values), values[:, 0], values[:, 1])
    notices += _suspect(names, WEIGHTS, PERHAPS_WEIGHTS)
    columns = dict(zip(known, values[:, -len(stats) :].T, strict=False))
    chains = [Chain(values, each, columns) for each in rows]
    places = [(name, at) for at, name in enumerate(names, 2)]
    return with_caveats(Contents("table", places, chains, table.notices + notices), " ".join(marks))


def _pivoted(path: Path, head: Head, layout: Layout, variable: int, value: int) -> Table:
    """Long form as a row for each draw. Other columns index the variable, as in theta[2]."""
    names = layout.names
    keys = [at for at, name in enumerate(names) if CHAIN.fullmatch(name) or DRAW.fullmatch(name)]
    others = [at for at in range(len(names)) if at not in (variable, value, *keys)]
    codes = {at: Codes() for at in (variable, *others)}
    long = read_table(path, head, replace(layout, converters={**layout.converters, **codes}))
    values = long.values
    indices = [at for at in others if names[at] and not PERHAPS_DRAW.fullmatch(names[at])]
    entries, column = np.unique(values[:, [variable, *indices]], axis=0, return_inverse=True)
    words = [list(text_columns(long.layout)[at].codes) for at in (variable, *indices)]
    if any(len(each) >= Codes.MAX_CODES for each in words):
        raise UnreadableError("it is in long form with too many variables: give a column to each")
    headings = []
    for entry in entries.astype(int):
        name, *index = (each[code] for each, code in zip(words, entry, strict=True))
        index = [each for each in index if each not in ("", "NA")]
        headings.append(f"{name}[{','.join(index)}]" if index else name)
    if not any(DRAW.fullmatch(names[at]) for at in keys):
        raise UnreadableError("it is in long form, and has no column named draw or iteration")
    places, row = np.unique(values[:, keys], axis=0, return_inverse=True)
    cell = row.ravel() * len(entries) + column.ravel()
    if len(cell) != len(places) * len(entries) or len(np.unique(cell)) < len(cell):
        raise UnreadableError("it is in long form, and not every variable has one value a draw")
    wide = values[cell.argsort(), value].reshape(len(places), -1)
    layout = Layout([*(names[at] for at in keys), *headings])
    return Table(layout, np.hstack([places, wide]), long.notices, [])


def _contents(table: Table) -> Contents:
    values, names, notices = table.values, table.layout.names, table.notices
    texts = text_columns(table.layout)
    whole = [at for at in range(len(names)) if at not in texts and _is_whole(values[:, at])]

    chain_columns = [at for at in [*whole, *texts] if CHAIN.fullmatch(names[at])]
    if len(chain_columns) > 1:
        rivals = listed([names[at] for at in chain_columns])
        raise UnreadableError(f"{rivals} each look like the column of chains: keep one")
    chain = values[:, chain_columns[0]] if chain_columns else None
    counters = [at for at in whole if DRAW.fullmatch(names[at])]
    for at in whole:
        is_candidate = at == 0 or PERHAPS_DRAW.fullmatch(names[at])
        if is_candidate and at not in counters + chain_columns and _counts(values[:, at], chain):
            counters.append(at)
            if not PERHAPS_DRAW.fullmatch(names[at]) or not any(names):
                notices.append(f"Column {at + 1} only counts the rows, and is left out.")
    rows, remarks = rows_by_chain(len(values), chain, values[:, counters[0]] if counters else None)

    rest = [at for at in range(len(names)) if at not in counters + chain_columns]
    stats, unread, is_nested = _sampler_columns(table, rest)
    if named := [names[at] for at in rest if at in unread and names[at]]:
        remarks.append(f"Left out as text or the sampler's own: {listed(named)}.")
    kept = [at for at in rest if at not in unread]
    numbered = numbered_names(len(kept))
    columns = [(names[at] or number, at) for at, number in zip(kept, numbered, strict=True)]
    warnings = []
    if kept[:1] == [0] and not names[0] and 0 in whole and len(kept) > 1:
        warnings.append(
            "The first column is read as a parameter, but its whole numbers may be weights or "
            "chain numbers. Add a header that names it, or GetDist's .paramnames file."
        )
    remarks += _suspect([name for name, _ in columns], PERHAPS_WEIGHTS, CHAIN)
    chains = [Chain(values, each, stats) for each in rows]
    return Contents(
        "table", columns, chains, notices + remarks, warnings=warnings, is_nested=is_nested
    )


def _suspect(parameters: list[str], *patterns: re.Pattern[str]) -> list[str]:
    return [
        f"{name} is read as a parameter. If it holds weights or chain numbers, the result is "
        "wrong: make them a last column named sample_weight, or whole numbers under chain."
        for name in parameters
        if any(pattern.fullmatch(name) for pattern in patterns)
    ]


def _sampler_columns(
    table: Table, columns: list[int]
) -> tuple[dict[str, Floats], set[int], bool | None]:
    """What they say of each draw, which columns are no parameters, and whether rows are nested."""
    values, names, texts = table.values, table.layout.names, text_columns(table.layout)

    def matching(*patterns: re.Pattern[str]) -> list[int]:
        numeric = [at for at in columns if at not in texts]
        return [at for pattern in patterns for at in numeric if pattern.fullmatch(names[at])]

    stats: dict[str, Floats] = {}
    if posteriors := matching(LOG_POSTERIOR):
        stats[LP] = values[:, posteriors[0]]
    for at in columns:
        if DIVERGENT.fullmatch(names[at]):
            words = texts[at].codes if at in texts else {"false": 0}
            sound = [code for word, code in words.items() if word.lower() in ("false", "f")]
            stats[DIVERGING] = np.isin(values[:, at], sound, invert=True).astype(float)
    unread = {*texts, *matching(LOG_POSTERIOR, LOG_DENSITY, DIVERGENT, SAMPLER_COLUMN)}
    if "hamiltonian_energy" in names:
        unread.update(matching(TURING_COLUMN))

    densities = matching(LOG_DENSITY, PERHAPS_LIKELIHOOD, LOG_POSTERIOR)
    is_nested = is_by_likelihood(values[:, densities[0]]) if densities else None
    is_from_sampler = bool(is_nested or matching(LOG_DENSITY))
    weights = matching(WEIGHTS) or [
        at for at in matching(PERHAPS_WEIGHTS) if _are_weights(table, at, is_from_sampler)
    ]
    for at in weights[:1]:
        stats[LOG_WEIGHT if _is_logarithm(names[at]) else WEIGHT] = values[:, at]
        table.notices.append(f"Column {names[at]!r} is read as the weights.")
        unread |= {*weights, *matching(NESTED_COLUMN)}
    return stats, unread, is_nested


def _is_logarithm(name: str) -> bool:
    return name.lstrip(".").lower().startswith(("log", "ln"))


def _are_weights(table: Table, at: int, is_from_sampler: bool) -> bool:
    """Whether a column whose name could be a parameter's holds weights."""
    names, column = table.layout.names, table.values[:, at]
    is_logarithm = _is_logarithm(names[at])
    with np.errstate(over="ignore"):
        weights = np.exp(column) if is_logarithm else column
    is_from_stan = any(name.endswith("__") or name == ".chain" for name in names)
    if not len(weights) or weights.min() < 0 or (is_from_stan and names[at][0] != "."):
        return False
    if is_from_sampler or abs(weights.sum() - 1) < 0.01 or weights.max() == 1:
        return True
    if is_logarithm:
        return False
    if at == 0 or names[at][0] == "." or _is_whole(column):
        return True
    raise UnreadableError(
        f"column {names[at]!r} may hold the samples' weights or a parameter: "
        "call it sample_weight if it holds weights, and anything else if not"
    )


def _is_whole(column: Floats) -> bool:
    # The first rows settle most columns, without a pass over the whole table for each.
    return all(np.all(part == np.round(part)) for part in (column[:MIN_ROWS], column))


def _counts(column: Floats, chain: Floats | None) -> bool:
    """Whether a column numbers the rows: it rises in each chain, or holds each number once."""
    if len(column) < MIN_ROWS:
        return len(column) > 1 and bool(np.all(np.diff(column) == 1))
    try:
        chains, _ = rows_by_chain(len(column), chain, column)
    except UnreadableError:
        return False
    return all(
        np.all(np.diff(rows) > 0) or len(np.unique(np.diff(column[rows]))) == 1 for rows in chains
    )
