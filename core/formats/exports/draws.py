"""Draws as a CSV table, GetDist text or NumPy arrays, and the proposal as Cobaya's covmat."""

import csv
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from core.arrays import Floats
from core.diagnostics.draws import unwrapped
from core.errors import InputError
from core.formats.samples import DIVERGING, LP, WEIGHT, Samples, free_name, single_words
from core.results.record import APPROXIMATE, FAILED_AUDIT
from core.shapes import WITH_GRADIENT
from core.writing import spreadsheet_text

# Python's floats take four times the memory of an array's, so only this many exist at once.
BLOCK_VALUES = 100_000
# A comment would stop most readers of CSV.
CAVEAT_COLUMNS = {APPROXIMATE: "approximate__", FAILED_AUDIT: "failed_audit__"}


def header_for(names: list[str], stats: list[str]) -> list[str]:
    cells = [spreadsheet_text(name) for name in names]
    chain, draw, *last = (free_name(name, cells) for name in ["chain", "draw", *stats])
    return [chain, draw, *cells, *last]


def write_csv(samples: Samples, path: Path) -> None:
    stats = {LP: samples.log_density}
    stats |= {name: samples.stats[name] for name in (WEIGHT, DIVERGING) if name in samples.stats}
    stats |= {CAVEAT_COLUMNS[text]: np.ones(samples.draws.shape[:2]) for text in samples.caveats}
    block_rows = BLOCK_VALUES // len(samples.names) + 1
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(header_for(samples.names, list(stats)))
        for chain, draws in enumerate(samples.draws):
            for first in range(0, len(draws), block_rows):
                block = slice(first, first + block_rows)
                columns = [draws[block], *(values[chain, block] for values in stats.values())]
                rows = np.column_stack(columns).tolist()
                table.writerows([chain, draw, *row] for draw, row in enumerate(rows, first))


# GetDist skips this comment. It lets our own reader tell the chains apart again.
CHAINS_COMMENT = "# chains of equal length, one after another: "


def write_getdist(samples: Samples, path: Path, paramnames: Path, ranges: Path) -> None:
    shape = samples.draws.shape[:2]
    weights, lp = samples.stats.get(WEIGHT, np.ones(shape)), samples.stats.get(LP, np.zeros(shape))
    with path.open("w", encoding="utf-8") as file:
        print(f"{CHAINS_COMMENT}{len(samples.draws)}", file=file)
        file.writelines(f"# {text}\n" for text in samples.caveats)
        for columns in zip(weights, -lp, samples.draws, strict=True):
            np.savetxt(file, np.column_stack(columns), fmt="%.17g")

    words = dict(zip(samples.names, single_words(samples.names), strict=True))
    with paramnames.open("w", encoding="utf-8") as file:
        for name, word in words.items():
            derived_mark = "" if name in samples.free else "*"
            # GetDist adds the dollar signs itself.
            label = " ".join(samples.labels.get(name, "").strip("$").split())
            print(f"{word}{derived_mark}\t{label}".rstrip(), file=file)

    bounds = dict(samples.periods)
    if samples.run:
        target = samples.run.target
        bounds = dict(zip(target.free, zip(target.lower, target.upper, strict=True), strict=True))
    with ranges.open("w", encoding="utf-8") as file:
        for name, pair in bounds.items():
            ends = [str(end) if np.isfinite(end) else "N" for end in pair]
            print(words[name], *ends, *["periodic"] * (name in samples.periods), file=file)


KEYS = {LP: "log_density", WEIGHT: "weights", DIVERGING: "diverging"}


def write_npz(samples: Samples, path: Path) -> None:
    arrays: dict[str, Any] = {"names": np.array(samples.names), "draws": samples.draws}
    arrays |= {KEYS[name]: values for name, values in samples.stats.items()}
    if DIVERGING in samples.stats:
        arrays[KEYS[DIVERGING]] = samples.stats[DIVERGING] != 0
    if samples.caveats:
        arrays["caveat"] = np.array(" ".join(samples.caveats))
    if samples.periods:
        arrays["periods"] = [samples.periods.get(name, (np.nan, np.nan)) for name in samples.names]
    if run := samples.run:
        arrays |= {"warmup_draws": run.warmup_draws, "warmup_log_density": run.warmup_log_density}
    # Given a name that ends in .NPZ, NumPy would add a suffix of its own.
    with path.open("wb") as file:
        np.savez(file, **arrays)


# Cobaya's default `proposal_scale`. It takes the file as Σ and multiplies it by this²/d.
COBAYA_SCALE = 2.4


def write_covmat(samples: Samples, path: Path) -> None:
    dim = len(samples.free)
    covariance, kept = _covariance(samples, dim), np.ones(dim, dtype=bool)
    if samples.run:
        # A simplex's last element, or an integer that never moved, would make it singular.
        target = samples.run.target
        kept &= ~np.isin(target.free, [group[-1] for group in target.simplexes])
        kept &= ~np.isin(target.free, target.integers) | (np.diag(covariance) > 0)
    if not kept.any():
        raise InputError("no parameter varies, so there is no covariance to export")
    header = " ".join(compress(single_words(samples.names), kept))
    np.savetxt(path, covariance[np.ix_(kept, kept)], fmt="%.17g", header=header, encoding="utf-8")


def _covariance(samples: Samples, dim: int) -> Floats:
    run = samples.run
    # With any of these the walk steps in other coordinates than the parameters' own.
    is_transformed = run and (run.target.simplexes or run.target.orderings or run.target.integers)
    proposal = run.findings.get("proposal") if run and not is_transformed else None
    if proposal and proposal.get("proposal") not in WITH_GRADIENT:  # whose steps are longer
        shape = np.eye(dim) if proposal["covariance"] is None else proposal["covariance"]
        scale = np.broadcast_to(proposal["scale"], dim)
        if proposal.get("proposal") == "log-normal":  # a step of s in log x is one of x·s in x
            scale = scale * _flat_draws(samples, dim).mean(axis=0)
        return np.outer(scale, scale) * shape * dim / COBAYA_SCALE**2
    weights = None if samples.weights is None else samples.weights.ravel()
    return np.atleast_2d(np.cov(_flat_draws(samples, dim), rowvar=False, aweights=weights))


def _flat_draws(samples: Samples, dim: int) -> Floats:
    draws = unwrapped(samples.draws, samples.names, samples.periods, samples.weights)
    draws = draws[..., :dim].reshape(-1, dim)
    if len(draws) <= dim:
        raise InputError(
            f"a covariance of {dim} parameters needs over {dim} draws, "
            f"and there are {len(draws)}: let the run go on for longer"
        )
    return draws
