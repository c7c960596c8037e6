"""The worker's tables, and what comes of the fit that is being typed."""

from __future__ import annotations

import hashlib
import re
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import core
from mcmc_gui.worker.fit_types import DataSpec, Draft, FitSpec, StoredFit, TableView
from mcmc_gui.worker.fit_words import model_words, parameter_words, prior_texts, spec_of
from mcmc_gui.worker.frame_cache import FrameCache
from mcmc_gui.worker.run_store import StoredRun

HEAD_ROWS, HEAD_COLUMNS = 50, 40
Keywords = dict[str, Any]  # of core.from_formula, but for the data


class FitDrafts:
    def __init__(self) -> None:
        self.cache = FrameCache()
        self._tables: dict[DataSpec, core.DataTable] = {}
        self._fits: dict[int, tuple[StoredFit, Keywords]] = {}  # by the run's serial
        self._searched: tuple[Any, core.Target] | None = None
        self._searching = threading.Lock()

    def read(self, path: Path, sheet: str | None, earlier: FitSpec | None) -> FitSpec:
        """A first guess at the fit, or the earlier one if this table has its columns."""
        table = core.read_table(path, sheet)
        x, y, error = core.guess_columns(table)
        data = DataSpec(path, table.sheet or None, str(path.stat().st_mtime_ns))
        used = {fit.spec.data for fit, _ in self._fits.values()}
        self._tables = {k: each for k, each in self._tables.items() if k in used} | {data: table}
        if earlier and {earlier.x, earlier.y} <= {"", *table.numeric}:
            has_error = not earlier.error or earlier.error in table.names
            is_again = has_error or earlier.data.path == path
            return replace(earlier, data=data, error=earlier.error if is_again else error or "")
        return FitSpec(data, x, y, error or "")

    def target(self, spec: FitSpec) -> core.Target:
        """Raises InputError. The search is not repeated for the fit that was last drafted."""
        table = self._table(spec.data)
        if not spec.formula.strip():
            raise core.InputError("Type a formula first, or pick a common one.")
        try:
            return self._search(spec.data, table, self._keywords(spec, table)[1])
        except core.InputError as error:
            raise core.InputError(f"Cannot fit: {error}") from error

    def remember(self, entry: StoredRun, spec: FitSpec | None = None) -> None:
        """With no `spec`, the panel's texts and its table are made from the fit's record."""
        assert entry.fit
        keywords = core.fit_arguments(entry.fit)
        if spec is None:
            spec = spec_of(keywords, self._hold(keywords["data"]))
        del keywords["data"]
        self._fits[entry.serial] = StoredFit(entry.serial, spec, prior_texts(entry.fit)), keywords

    def parts(self, entries: dict[str, StoredRun], spec: FitSpec | None) -> dict[str, Any]:
        """Fields of a Frame."""
        cache = self.cache
        cache.is_stale = False
        serials = {label: entry.serial for label, entry in entries.items() if entry.fit}
        for label, serial in serials.items():
            if serial not in self._fits:
                self.remember(entries[label])
        known = {label: self._fits[serial] for label, serial in serials.items()}
        fits = cache.get("fits", serials, lambda: {k: fit for k, (fit, _) in known.items()})
        if spec is None:
            return {"fits": fits}
        checked = cache.get_async("checked", 0, spec, partial(self._check, spec))
        if checked is None:
            return {"fits": fits}
        draft, keywords = checked
        fit_key = draft.spec.data, keywords
        same = tuple(k for k, (fit, words) in known.items() if (fit.spec.data, words) == fit_key)
        found = {"priors": fits[same[0]].priors} if same else {}
        if keywords and not same:
            found = cache.get_async("best", fit_key, 0, partial(self._best, *fit_key)) or {}
        version = checked[0].spec, same, bool(found)
        whole = partial(replace, draft, same_as=same, **found)
        return {"fits": fits, "draft": cache.get("draft", version, whole)}

    def _hold(self, table: core.DataTable) -> DataSpec:
        contents = repr(table.names).encode() + b"".join(table[n].tobytes() for n in table.names)
        data = DataSpec(version=hashlib.sha256(contents).hexdigest())
        self._tables[data] = table
        return data

    def _table(self, data: DataSpec) -> core.DataTable:
        """A worker that has replaced another reads the file again."""
        if data not in self._tables:
            if data.path is None:
                raise core.InputError("these rows are no longer held: open their session again")
            self._tables[data] = core.read_table(data.path, data.sheet)
        return self._tables[data]

    def _keywords(self, spec: FitSpec, table: core.DataTable) -> tuple[list[str], Keywords]:
        names = self._names(spec, table)
        return names, model_words(spec, table) | parameter_words(spec, names)

    def _names(self, spec: FitSpec, table: core.DataTable) -> list[str]:
        declared = {name: None for name, entry in spec.entries.items() if any(entry)}
        return core.formula_names(data=table, start=declared, **model_words(spec, table))

    def _search(self, data: DataSpec, table: core.DataTable, keywords: Keywords) -> core.Target:
        with self._searching:  # Run waits for the search that the draft has begun
            if self._searched is None or self._searched[0] != (data, keywords):
                self._searched = (data, keywords), core.from_formula(data=table, **keywords)
            return self._searched[1]

    def _check(self, spec: FitSpec) -> tuple[Draft, Keywords | None]:
        """All that needs no search, as far as the first problem."""
        draft = Draft(spec)
        try:
            table = self._table(spec.data)
            draft = replace(draft, table=_table_view(table))
            error = model_words(replace(spec, formula=""), table)["error"]
            column = error if error in table.names else None
            draft = replace(draft, points=core.data_points(table, spec.x, spec.y, column))
            if not spec.formula.strip():
                return replace(draft, names=[]), None
            draft = replace(draft, names=self._names(replace(spec, error=column or ""), table))
        except core.FormulaError as fault:
            return replace(draft, problem=_cause(fault), position=_place(fault, spec, table)), None
        except core.InputError as fault:
            return replace(draft, problem=str(fault)), None
        try:
            names, keywords = self._keywords(spec, table)
        except core.FormulaError as fault:
            return replace(draft, problem=f"in the error of y: {_cause(fault)}"), None
        except core.InputError as fault:
            return replace(draft, problem=str(fault)), None
        return replace(draft, names=names), keywords

    def _best(self, data: DataSpec, keywords: Keywords) -> dict[str, Any]:
        try:
            target = self._search(data, self._table(data), keywords)
        except core.InputError as fault:
            return {"problem": str(fault)}
        return {"priors": prior_texts(target), "best": core.fit_view(target)}


def _table_view(table: core.DataTable) -> TableView:
    head = dict([*table.head(HEAD_ROWS).items()][:HEAD_COLUMNS])
    numbers = [f"{row:.0f}" for row in table.rows[:HEAD_ROWS]]
    return TableView(
        len(table), table.numeric, head, numbers, table.sheets, table.sheet, table.notices
    )


def _cause(error: core.FormulaError) -> str:
    """Without the place, which the panel marks in the formula itself."""
    return re.sub(r"^in the formula, at character \d+: ", "", str(error).splitlines()[0])


def _place(error: core.FormulaError, spec: FitSpec, table: core.DataTable) -> int:
    text = spec.formula.strip()
    try:
        _, origins = core.written_out(text, spec.y, spec.x, table.names)
    except core.FormulaError:  # it is too long to read
        return 0
    return spec.formula.index(text) + origins[min(error.position, len(origins) - 1)]
