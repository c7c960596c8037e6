"""CosmoSIS's text: names such as section--name in a comment, and settings as key=value."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from core.arrays import Ints
from core.formats.readers.contents import LOG_WEIGHT, WALKERS, Chain, Contents, UnreadableError
from core.formats.readers.layout import has_header, headerless_layout
from core.formats.readers.row_order import is_by_likelihood, rows_by_walker
from core.formats.readers.text import Table, head_of, read_table, words_of
from core.formats.samples import LP, WEIGHT

SAMPLER_COLUMN = re.compile(r"(old_)*(prior|like|post|weight|log_weight|component)")
ENSEMBLES = ("emcee", "zeus", "kombine")
NESTED = ("multinest", "polychord", "dynesty", "nautilus")
NO_POSTERIOR = re.compile("apriori|fisher|grid|gridmax|list|maxlike|minuit|snake|star|test")


def read(path: Path) -> Contents | None:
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
