"""Sweeps and replicates as one CSV table, or as JSON."""

import csv
import dataclasses
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from core.results.studies import StudyRecord
from core.writing import spreadsheet_text

# Curves for plots can be made again from the rest.
LEFT_OUT = ("fit", "limit")


def as_plain(record: StudyRecord) -> dict[str, Any]:
    facts = {key: value for key, value in dataclasses.asdict(record).items() if key not in LEFT_OUT}
    facts |= {"target": record.target.title, "dim": len(record.target.free)}
    return _strict(facts | {"table": record.columns()})


def write_csv(records: Mapping[str, StudyRecord], path: Path) -> None:
    """Several studies follow one another, with their labels in a first column."""
    rows = []
    for label, record in records.items():
        columns, first = record.columns(), {"study": label} if len(records) > 1 else {}
        for row in zip(*columns.values(), strict=True):
            rows.append(first | dict(zip(columns, row, strict=True)))
    names = ["study"] * (len(records) > 1) + [n for r in records.values() for n in r.columns()]
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, list(dict.fromkeys(names)))
        table.writeheader()
        table.writerows({name: _cell(value) for name, value in row.items()} for row in rows)


def write_json(records: Mapping[str, StudyRecord], path: Path) -> None:
    """Several studies are keyed by label."""
    plain = {label: as_plain(record) for label, record in records.items()}
    contents = plain if len(plain) > 1 else next(iter(plain.values()))
    path.write_text(json.dumps(contents, indent=2, ensure_ascii=False), encoding="utf-8")


def _cell(value: Any) -> str | float:
    return spreadsheet_text(value) if isinstance(value, str) else float(value)


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return _strict(value.tolist())
    if isinstance(value, list):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
