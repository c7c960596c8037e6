"""GetDist's layout: a weight, minus the log density, and the parameters.

CosmoMC, MontePython, MultiNest and PolyChord name the parameters in another file, and Cobaya in
a comment.
"""

import json
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from core.diagnostics.draws import Periods
from core.diagnostics.table import as_math
from core.formats.exports.draws import CHAINS_COMMENT
from core.formats.readers.contents import (
    Chain,
    Contents,
    UnreadableError,
    is_by_likelihood,
    numbered_names,
    with_caveats,
)
from core.formats.readers.layout import delimiter_of, has_header, headerless_layout
from core.formats.readers.text import (
    COMMENT,
    Head,
    Table,
    beside,
    cells_of,
    head_of,
    numbered_lines,
    open_text,
    read_table,
    uncompressed,
    words_of,
)
from core.formats.samples import LP, WEIGHT

LEADING = ["weight", "minuslogpost"]
COBAYA_COLUMN = re.compile(r"(minuslogprior|chi2)(__.*)?")
MONTEPYTHON_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d+__\d+")
# Cobaya's own, for the temperature that its columns imply.
TOLERANCE = 1e-3


def read_getdist(path: Path) -> Contents | None:
    plain, head = uncompressed(path), head_of(path)
    for names in map(words_of, head.comments):
        if names[:2] == LEADING:
            return _cobaya(path, read_table(path, head, headerless_layout(head, names)))
    if plain.suffix.lower() != ".txt" or has_header(head):
        return None
    count, labels = _chains_exported(head), parameter_labels(path)
    if not (labels or count or MONTEPYTHON_NAME.fullmatch(plain.stem)):
        return None
    width = len(cells_of(head.first, delimiter_of(head)))
    names = list(labels) or numbered_names(width - len(LEADING))
    table = read_table(path, head, headerless_layout(head, [*LEADING, *names]))
    return replace(
        with_caveats(weighted_text("GetDist", table, names, count or 1), " ".join(head.comments)),
        labels={name: as_math(label) for name, label in labels.items() if label},
        periods=_ranges(path),
        temperature=_properties_temperature(path),
        is_equal_weight=plain.stem.endswith("_equal_weights"),
    )


def weighted_text(kind: str, table: Table, names: list[str], count: int = 1) -> Contents:
    """`names` are those of the columns after the first two, and `count` the number of chains."""
    values = table.values
    if len(values) % count:
        raise UnreadableError(f"its {len(values):,} rows are not {count} equal chains")
    # MontePython's chain is a Markov chain only from the last change of its proposal.
    updates = [row for row, comment in table.comments if "update proposal" in comment]
    if first := max(updates, default=0):
        table.notices.append(f"{first:,} rows above the last update of the proposal are left out.")
    is_nested = is_by_likelihood(values[first:, 1])
    stats = {WEIGHT: values[:, 0]}
    # Nested samplers put -2 log L in the second column.
    if not is_nested and values[:, 1].any():
        stats[LP] = -values[:, 1]
    chains = [Chain(values, rows, stats) for rows in np.split(np.arange(first, len(values)), count)]
    columns = [(name, column) for column, name in enumerate(names, len(LEADING))]
    return Contents(kind, columns, chains, table.notices, is_nested=is_nested)


def parameter_labels(path: Path) -> dict[str, str]:
    """Each name with its LaTeX, from GetDist's .paramnames or PyMultiNest's params.json."""
    if not (file := _beside_root(path, ".paramnames", "params.json")):
        return {}
    if uncompressed(file).suffix == ".json":
        with open_text(file) as text:
            entries = [[str(name), ""] for name in json.load(text)]
    else:
        lines = (line for _, line in numbered_lines(file) if not COMMENT.match(line))
        entries = [[*line.split(maxsplit=1), ""] for line in lines]
    # A star marks a derived parameter.
    labels = {name.removesuffix("*"): rest[0].partition("#")[0].strip() for name, *rest in entries}
    if len(labels) < len(entries):
        raise UnreadableError(f"{file.name} gives several parameters the same name")
    return labels


def _beside_root(path: Path, *endings: str) -> Path | None:
    """A run's chains are root.txt, root_1.txt or root.1.txt, or its file of equal weights."""
    stem = uncompressed(path).stem
    roots = [stem, re.sub(r"([._]\d+|(post)?_equal_weights)$", "", stem)]
    return beside(path, *(root + ending for root in roots for ending in endings))


def _chains_exported(head: Head) -> int:
    """How many chains one of our own exports holds, and 0 for any other file."""
    mark = words_of(CHAINS_COMMENT)[1:]
    counts = (words[-1] for words in map(words_of, head.comments) if words[:-1] == mark)
    return int(next(counts, 0))


def _ranges(path: Path) -> Periods:
    file = _beside_root(path, ".ranges")
    entries = [line.split() for _, line in numbered_lines(file)] if file else []
    return {
        entry[0]: (float(entry[1]), float(entry[2]))
        for entry in entries
        if len(entry) == 4 and entry[3].lower() in ("periodic", "t", "true")
    }


def _properties_temperature(path: Path) -> float:
    file = _beside_root(path, ".properties.ini")
    lines = [line for _, line in numbered_lines(file)] if file else []
    found = re.search(r"^\s*temperature\s*=\s*(\S+)", "".join(lines), re.MULTILINE)
    return float(found[1]) if found else 1


def _cobaya(path: Path, table: Table) -> Contents:
    info: dict[str, Any] = {}
    if file := _beside_root(path, ".updated.yaml") or beside(path, "updated.yaml"):
        with open_text(file) as text:
            try:
                info = yaml.load(text, yaml.BaseLoader) or {}  # all as text, whatever its tags
            except yaml.YAMLError as error:
                raise UnreadableError(f"{file.name}, beside it, is not valid YAML") from error
    found = weighted_text("Cobaya", table, list(table.layout.names[len(LEADING) :]))
    parameters = {name: _section(info, "params", name) for name, _ in found.columns}
    return replace(
        found,
        columns=[column for column in found.columns if not COBAYA_COLUMN.fullmatch(column[0])],
        labels={
            name: as_math(each["latex"]) for name, each in parameters.items() if "latex" in each
        },
        periods={
            name: _prior_range(name, each)
            for name, each in parameters.items()
            if each.get("periodic", "").lower() == "true"
        },
        temperature=_cobaya_temperature(table, info),
    )


def _section(info: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        info = info.get(key) if isinstance(info, dict) else None
    return info if isinstance(info, dict) else {}


def _prior_range(name: str, parameter: dict[str, Any]) -> tuple[float, float]:
    match parameter.get("prior", parameter):
        case {"min": low, "max": high} | [low, high]:
            return float(low), float(high)
        case {"loc": low, "scale": width}:
            return float(low), float(low) + float(width)
    raise UnreadableError(f"{name} is periodic, and its prior gives no min and max")


def _cobaya_temperature(table: Table, info: dict[str, Any]) -> float:
    """T·minuslogpost = minuslogprior + chi2/2, so a chain shows T even without its .yaml."""
    stated = _section(info, "sampler", "mcmc").get("temperature", "null")
    if "post" in info:  # post-processing reweights a chain to T = 1
        stated = "1"
    is_stated = stated.lower() not in ("null", "none", "~", "")
    tempered = table["minuslogpost"]
    if {"minuslogprior", "chi2"} <= set(table.layout.names) and np.any(tempered != tempered[:1]):
        whole = table["minuslogprior"] + table["chi2"] / 2
        implied = float(whole @ tempered / (tempered @ tempered))
        if implied > 0 and np.allclose(whole, implied * tempered, TOLERANCE, TOLERANCE):
            if not is_stated:
                return 1 if math.isclose(implied, 1, rel_tol=TOLERANCE) else float(f"{implied:.5g}")
            if not math.isclose(implied, float(stated), rel_tol=TOLERANCE):
                raise UnreadableError(
                    f"its columns show a temperature of {implied:.4g}, and the .updated.yaml "
                    f"beside it says {stated}: they are not of one run"
                )
    return float(stated) if is_stated else 1
