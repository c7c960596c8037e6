"""The text output of CmdStan, CosmoSIS, JAGS and BUGS (CODA), and BEAST, MrBayes and RevBayes."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np

from core.arrays import Ints
from core.diagnostics.text import listed
from core.formats.readers.contents import (
    LOG_WEIGHT,
    WALKERS,
    Chain,
    Contents,
    UnreadableError,
    array_contents,
    is_by_likelihood,
    restarts,
    rows_by_chain,
    rows_by_walker,
)
from core.formats.readers.layout import has_header, header_layout, headerless_layout, text_columns
from core.formats.readers.table import CHAIN
from core.formats.readers.text import (
    END_OF_WARMUP,
    Head,
    Layout,
    RaggedError,
    Table,
    beside,
    cells_of,
    head_of,
    numbered_lines,
    read_table,
    uncompressed,
    words_of,
)
from core.formats.samples import DIVERGING, LP, WEIGHT

STATS = {"lp__": LP, "divergent__": DIVERGING}


def read_cmdstan(path: Path) -> Contents | None:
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


SAMPLER_COLUMN = re.compile(r"(old_)*(prior|like|post|weight|log_weight|component)")
ENSEMBLES = ("emcee", "zeus", "kombine")
NESTED = ("multinest", "polychord", "dynesty", "nautilus")
NO_POSTERIOR = re.compile("apriori|fisher|grid|gridmax|list|maxlike|minuit|snake|star|test")


def read_cosmosis(path: Path) -> Contents | None:
    head = head_of(path)
    settings = _settings(head.comments)
    headers = [each for each in head.comments if re.match(r"\s*\w+--\w", each)]
    if not (headers or {"sampler", "n_varied"} <= settings.keys()) or has_header(head):
        return None
    header = words_of((headers or head.comments)[0])
    names = [name if "--" in name else name.lower() for name in header]
    sampler = settings.get("sampler", "")
    if NO_POSTERIOR.fullmatch(sampler):
        raise UnreadableError(f"CosmoSIS's {sampler} sampler does not draw from the posterior")
    table = read_table(path, head, headerless_layout(head, names))
    rows, warnings = _last_output(table, sampler)

    stats = {LP: table["post"]} if "post" in names else {}
    # Importance sampling keeps the weights of its input beside its own.
    if weights := [table[name] for name in names if re.fullmatch("(old_)*weight", name)]:
        stats[WEIGHT] = np.prod(weights, axis=0)
    if weights := [table[name] for name in names if re.fullmatch("(old_)*log_weight", name)]:
        stats[LOG_WEIGHT] = np.sum(weights, axis=0)
    if sampler in NESTED and not stats.keys() & {WEIGHT, LOG_WEIGHT}:
        raise UnreadableError(f"it comes from {sampler}, and has no column of weights")

    chains = [rows]
    if sampler in ENSEMBLES:
        if not (walkers := settings.get("walkers", "")).isdigit():
            raise UnreadableError(f"it comes from {sampler}, and has no comment #walkers=N")
        chains = rows_by_walker(rows, int(walkers))
        table.notices.append(WALKERS)
    order = next((table[name][rows] for name in ("like", "post") if name in names), None)
    return Contents(
        "CosmoSIS",
        [(name, at) for at, name in enumerate(names) if not SAMPLER_COLUMN.fullmatch(name)],
        [Chain(table.values, each, stats) for each in chains],
        table.notices,
        warnings=warnings,
        is_nested=sampler in NESTED or is_by_likelihood(order),
    )


def _settings(comments: Iterable[str]) -> dict[str, str]:
    """A key's first value. Lines that begin with ## are a copy of the input files."""
    pairs = [re.match(r"\s*(\w+)\s*=\s*([\w.]+)", comment) for comment in comments]
    return {pair[1]: pair[2] for pair in reversed(pairs) if pair}


def _last_output(table: Table, sampler: str) -> tuple[Ints, list[str]]:
    """A sampler may write all its samples several times. The last `nsample` rows count."""
    values = table.values
    marks = [(row, _settings([comment]).get("nsample")) for row, comment in table.comments]
    if not (counts := [(row, int(count)) for row, count in marks if count]):
        if sampler in NESTED and np.any(np.all(values[1:, :-1] == values[:1, :-1], axis=1)):
            raise UnreadableError(
                "it holds the samples several times, and no #nsample= says where the last begin"
            )
        return np.arange(len(values)), []
    end, count = counts[-1]
    if count > end:
        return np.arange(end), [f"It should hold {count:,} samples, and has only {end:,}."]
    if count < len(values):
        table.notices.append(f"Only the sampler's last output of {count:,} rows is read.")
    return np.arange(end - count, end), []


INDEX_LINE = re.compile(r'\s*"?(\S.*?)[\s,;"]+(\d+)[\s,;"]+(\d+)[\s,;"]*')


def is_coda_index(path: Path) -> bool:
    is_so_named = uncompressed(path).name.lower().endswith((".ind", "index.txt"))
    return is_so_named and bool(INDEX_LINE.fullmatch(head_of(path).first))


def read_coda(path: Path) -> Contents | None:
    if (index := _index_of(path)) is None:
        if re.fullmatch(r"codachain\d+\.txt", uncompressed(path).name.lower()):
            raise UnreadableError("its index, CODAindex.txt, is not beside it")
        return None
    head = head_of(path)
    table = read_table(path, head, headerless_layout(head, ["iteration", "value"]))
    names, blocks = [], []
    for number, line in numbered_lines(index):
        if not (entry := INDEX_LINE.fullmatch(line)):
            raise UnreadableError(f"line {number} of {index.name} is not a name and two numbers")
        name, first, last = entry[1], int(entry[2]), int(entry[3])
        is_just_cut = bool(table.notices) and last == len(table.values) + 1
        if not 1 <= first <= last <= len(table.values) + is_just_cut:
            raise UnreadableError(
                f"{index.name} puts {name} on lines {first:,} to {last:,}, "
                f"and it has {len(table.values):,}"
            )
        names.append(name)
        blocks.append(table.values[first - 1 : last])

    # Variables may have been monitored from different iterations, or thinned differently.
    shared = reduce(np.intersect1d, (block[:, 0] for block in blocks))
    if any(len(block) > len(shared) for block in blocks):
        table.notices.append(f"Only the {len(shared):,} iterations of every variable are kept.")
    if any(np.any(np.diff(block[:, 0]) <= 0) for block in blocks):
        raise UnreadableError(
            f"its iterations do not rise within the lines that {index.name} gives"
        )
    draws = np.column_stack([block[np.isin(block[:, 0], shared), 1] for block in blocks])
    return array_contents("CODA", draws[None], names, table.notices)


def _index_of(path: Path) -> Path | None:
    """line1.out has line1.ind or line.ind. CODAchain1.txt and coda1.txt have CODAindex.txt."""
    plain = uncompressed(path)
    root = re.sub(r"(chain)?\d+$", "", plain.stem, flags=re.IGNORECASE)
    match plain.suffix.lower():
        case ".out":
            index = beside(
                path, *(stem + end for stem in (plain.stem, root) for end in (".ind", ".IND"))
            )
        case ".txt" if root != plain.stem:
            index = beside(path, f"{root}index.txt", f"{root}Index.txt")
        case _:
            index = None
    return index if index and is_coda_index(index) else None


SUFFIXES = (".log", ".p")
HEADER = re.compile(r'\s*"?(sample|state|gen|iteration)"?[\s,;|]+\S', re.IGNORECASE)
ELEMENT = re.compile(r"(.+?)(\[\d+\])+")


def read_tracer(path: Path) -> Contents | None:
    if uncompressed(path).suffix.lower() not in SUFFIXES:
        return None
    head = head_of(path)
    # MrBayes begins with [ID: ...].
    number, header = next((each for each in head.lines if HEADER.match(each[1])), (0, ""))
    if not header:
        return None
    layout = header_layout(head, number, header)
    try:
        table = read_table(path, head, layout)
    except RaggedError:
        if layout.names[0].lower() != "iteration" or not any(map(ELEMENT.fullmatch, layout.names)):
            raise
        table = _ragged(path, head, layout)
    names, steps, notices = table.layout.names, table.values[:, 0], table.notices

    replicates = [name for name in names if CHAIN.fullmatch(name)][:1]
    replicate = table[replicates[0]] if replicates else None
    rows, remarks = rows_by_chain(len(steps), replicate, steps if len(restarts(steps)) else None)
    if any(np.any(np.diff(steps[each]) <= 0) for each in rows):
        notices.append(f"Column {names[0]!r} does not always rise: are several runs joined here?")
    if texts := [names[at] for at in text_columns(table.layout)]:
        notices.append(f"Left out as text or vectors: {listed(texts)}.")
    columns = [(name, at) for at, name in enumerate(names) if at and name not in texts + replicates]
    chains = [Chain(table.values, each) for each in rows]
    return Contents("Tracer log", columns, chains, notices + remarks)


def _ragged(path: Path, head: Head, layout: Layout) -> Table:
    """RevBayes names the elements that a vector has at first, and it may then grow or shrink.

    So the columns before the vectors are counted from the left, and those after from the right.
    """
    names, delimiter = list(layout.names), layout.delimiter
    vectors = {at: found[1] for at, name in enumerate(names) if (found := ELEMENT.fullmatch(name))}
    first, end = min(vectors), max(vectors) + 1
    # With several vectors, a cell between them cannot be assigned to one.
    left = end if len(set(vectors.values())) == 1 else first
    right = len(names) - end

    def aligned(line: str) -> str:
        cells = cells_of(line, delimiter)
        if len(cells) < first + right:
            return line
        split = len(cells) - right
        kept = [*cells[:split], *["nan"] * left][:left] + cells[split:]
        return (delimiter or " ").join(f'"{cell}"' for cell in kept) + "\n"

    kept = [*range(left), *range(end, len(names))]
    converters = {
        new: layout.converters[at] for new, at in enumerate(kept) if at in layout.converters
    }
    layout = replace(layout, names=[names[at] for at in kept], converters=converters)
    table = read_table(path, head, replace(layout, rewrite=aligned))
    lost = f"{listed(names[left:end])} are" if left < end else "elements with no heading are"
    table.notices.append(f"A vector changes its length from row to row, so {lost} left out.")
    return table
