"""The files of one run, joined into one array."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.arrays import Floats
from core.diagnostics.draws import checked_weights
from core.diagnostics.text import listed
from core.errors import FileError, InputError, whole_number
from core.formats.memory import check_memory
from core.formats.readers import read_file
from core.formats.readers.contents import (
    LOG_WEIGHT,
    SAMPLE_ROWS,
    WALKERS,
    Chain,
    Contents,
    SideFileError,
    UnreadableError,
    interleaved_walkers,
    is_by_likelihood,
    rows_by_walker,
)
from core.formats.samples import DIVERGING, LP, WEIGHT, Samples
from core.writing import PathLike

# Copying this many numbers at a time keeps the temporary array small.
BLOCK_VALUES = 1 << 16
DIVERGENCE_ADVICE = "More draws will not mend that: raise adapt_delta, or reparameterise the model."

# Side files with other suffixes are skipped without a notice.
MIGHT_BE_CHAINS = (".txt", ".dat", ".json", ".mcmc")

Files = list[tuple[Path, Contents]]


def read_chain_files(paths: PathLike | Iterable[PathLike], burn_in: float = 0) -> Samples:
    """Read the chains of one run. `burn_in` is a count of draws or, under 1, a fraction."""
    if not (isinstance(burn_in, float) and 0 < burn_in < 1):
        burn_in = whole_number("burn_in, unless a fraction under 1,", burn_in, least=0)
    files, passed_over = _read_all(paths)
    names = _shared_names(files)
    with _naming(files[0][0]):
        files, is_weighted = _apply_weights(files)
    notices = [f"{path.name}: {notice}" for path, found in files for notice in found.notices]
    if passed_over:
        notices.append(f"Passed over as side files: {listed(passed_over)}.")
    is_markov = not is_weighted or _is_markov(files, burn_in)

    lengths = [len(chain.rows) for _, found in files for chain in found.chains]
    length = min(lengths)
    first = int(burn_in * length if burn_in < 1 else burn_in)
    if first >= length:
        raise InputError(f"a burn-in of {first:,} leaves none of the {length:,} draws of a chain")
    # Only R-hat needs chains of one length, and weighted samples have none.
    is_pooled = is_weighted and max(lengths) > length
    if max(lengths) > length:
        outcome = "They are pooled." if is_pooled else f"Each is cut to its first {length:,}."
        notices.append(f"The chains have from {length:,} to {max(lengths):,} draws. {outcome}")
    if first:
        notices.append(f"The first {first:,} draws of each chain are left out as burn-in.")
    warnings = [f"{path.name}: {each}" for path, found in files for each in found.warnings]
    warnings += _divergences(files, first)

    kept = slice(first, None if is_pooled else length)
    with _naming(files[0][0]):
        draws, stats = _stacked([found for _, found in files], names, kept)
        shape = (1 if is_pooled else len(lengths), -1)
        stats = {name: values.reshape(shape) for name, values in stats.items()}
        if is_weighted:
            stats[WEIGHT] = checked_weights(stats[WEIGHT], stats[WEIGHT].shape)
    return Samples(
        draws=draws.reshape(*shape, len(names)),
        names=names,
        stats=stats,
        labels={name: label for _, found in files for name, label in found.labels.items()},
        periods={k: ends for _, found in files for k, ends in found.periods.items() if k in names},
        is_markov=is_markov,
        kind=", ".join(dict.fromkeys(found.kind for _, found in files)),
        notices=notices + warnings,
        warnings=warnings,
        burn_in=first,
    )


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        advice = "if it is a table, save it as CSV in UTF-8"
        raise FileError(f"cannot read {path}: it is not UTF-8 text: {advice}") from error
    except (OSError, ValueError, MemoryError) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileError(f"cannot read {path}: {cause}") from error
    except Exception as error:  # HDF5, zip and NumPy's headers each fail in many ways of their own
        raise FileError(f"cannot read {path}: it is damaged ({error!r})") from error


def _read_all(paths: PathLike | Iterable[PathLike]) -> tuple[Files, list[str]]:
    """The files that hold draws, and the names of the rest."""
    given = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not given:
        raise InputError("no chain files were given")
    files, side_files = [], []
    for path in given:
        try:
            with _naming(path):
                files.append((path, _checked(read_file(path))))
        except FileError as error:
            if not isinstance(error.__cause__, SideFileError):
                raise
            side_files.append(error)
    if not files:
        raise side_files[0]
    # A nested sampler writes its posterior twice, and the weighted form holds more.
    duplicates = [path for path, _ in files if "equal_weight" in path.name]
    if any(WEIGHT in found.chains[0].stats for path, found in files if path not in duplicates):
        files = [(path, found) for path, found in files if path not in duplicates]
    read = dict(files)
    return files, [p.name for p in given if p not in read and p.suffix in MIGHT_BE_CHAINS]


def _checked(found: Contents) -> Contents:
    counts = Counter(name for name, _ in found.columns)
    if not counts:
        raise UnreadableError("it holds no parameters")
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise UnreadableError(f"several columns are named {listed(repeated)}")
    if not min((len(chain.rows) for chain in found.chains), default=0):
        raise UnreadableError("it holds no draws after warm-up")
    chain, *others = found.chains
    if others or chain.stats.keys() & {WEIGHT, LOG_WEIGHT}:
        return found
    # An ensemble that was flattened would pass for one chain of independent draws.
    latest = chain.table[chain.rows[-SAMPLE_ROWS:, None], [at for _, at in found.columns[:2]]]
    if (walkers := interleaved_walkers(latest)) == 1:
        return found
    chains = [replace(chain, rows=rows) for rows in rows_by_walker(chain.rows, walkers)]
    notice = f"Rows repeat {walkers} rows apart, as those of {walkers} walkers do. {WALKERS}"
    return replace(found, chains=chains, notices=[*found.notices, notice])


def _shared_names(files: Files) -> list[str]:
    (first_path, first), *others = files
    names = [name for name, _ in first.columns]
    for path, found in others:
        if unshared := sorted(set(names) ^ dict(found.columns).keys()):
            cause = f"only one of them has {listed(unshared)}"
        elif found.temperature != first.temperature:
            cause = "their temperatures differ"
        elif (".post." in path.name) != (".post." in first_path.name):
            cause = "only one of them was post-processed"
        else:
            continue
        raise FileError(f"{first_path} and {path} are not chains of one model: {cause}")
    return names


def _apply_weights(files: Files) -> tuple[Files, bool]:
    """Integer weights are multiplicities, so those draws are repeated. Others stay weights."""
    files = [(path, _reweight_tempered(found)) for path, found in files]
    chains = [chain for _, found in files for chain in found.chains]
    counts = [chain.stats[WEIGHT][chain.rows] for chain in chains if WEIGHT in chain.stats]
    logs = [chain.stats[LOG_WEIGHT][chain.rows] for chain in chains if LOG_WEIGHT in chain.stats]
    if not all(np.all(np.isfinite(each) & (each >= 0)) for each in counts):
        raise UnreadableError("a weight is negative or not finite")
    if not all(np.all(each < np.inf) for each in logs):
        raise UnreadableError("a log weight is NaN or +inf")
    if (counts and not any(map(np.any, counts))) or (logs and max(map(np.max, logs)) == -np.inf):
        raise UnreadableError("every weight is zero")
    # Equally weighted samples in the order of their likelihood would fail a chain's checks.
    is_weighted = bool(logs) or any(np.any(each % 1) for each in counts)
    is_weighted |= all(found.is_equal_weight and found.is_nested for _, found in files)
    if is_weighted and (len(counts) not in (0, len(chains)) or len(logs) not in (0, len(chains))):
        raise UnreadableError("only some of the files given with it have weights")
    if not is_weighted:
        check_memory(sum(map(np.sum, counts)) * len(files[0][1].columns), copies=1)
    largest = max(map(np.max, logs), default=0)

    def with_weights(chain: Chain) -> Chain:
        stats, rows = dict(chain.stats), chain.rows
        if is_weighted:
            weights = stats.get(WEIGHT, np.ones(len(chain.table)))
            stats[WEIGHT] = weights * np.exp(np.minimum(stats.pop(LOG_WEIGHT, 0) - largest, 0))
        elif WEIGHT in stats:
            rows = np.repeat(rows, stats.pop(WEIGHT)[rows].astype(np.int64))
        return Chain(chain.table, rows, stats)

    return [
        (p, replace(f, chains=list(map(with_weights, f.chains)))) for p, f in files
    ], is_weighted


def _reweight_tempered(found: Contents) -> Contents:
    """Draws of p^(1/T) = exp(lp) get the weight p^(1 − 1/T) = exp((T − 1)·lp)."""
    if (temperature := found.temperature) == 1:
        return found
    chains = []
    for chain in found.chains:
        lp = -chain.table[:, 1]  # only GetDist's layout has a temperature
        stats = {**chain.stats, LP: temperature * lp, LOG_WEIGHT: (temperature - 1) * lp}
        chains.append(replace(chain, stats=stats))
    notice = f"It was sampled at temperature {temperature:g}, and is cooled to 1 by weights."
    return replace(found, chains=chains, notices=[*found.notices, notice], is_nested=False)


def _is_markov(files: Files, burn_in: float) -> bool:
    """Whether weighted rows are the steps of a chain, which may be autocorrelated."""
    signs = [
        is_by_likelihood(found.chains[0].stats.get(LP))
        if found.is_nested is None
        else found.is_nested
        for _, found in files
    ]
    if any(signs) and len(files) > 1:
        runs = listed(path.name for path, _ in files)
        raise FileError(f"{runs} are separate runs of nested sampling: read one at a time")
    if any(signs) and burn_in:
        raise InputError("nested samples take no burn-in: their weights already allow for it")
    return not any(signs) and (False in signs or sum(len(f.chains) for _, f in files) > 1)


def _divergences(files: Files, first: int) -> list[str]:
    """R-hat and ESS can look good while a Hamiltonian sampler fails to enter a region."""
    sentences = []
    for path, found in files:
        flags = [c.stats[DIVERGING][c.rows[first:]] for c in found.chains if DIVERGING in c.stats]
        if count := sum(map(np.count_nonzero, flags)):
            share = f"{count:,} of {sum(map(len, flags)):,}"
            sentences.append(f"{path.name}: {share} transitions diverged, a sign of bias.")
    return [" ".join([*sentences, DIVERGENCE_ADVICE])] if sentences else []


def _stacked(
    files: list[Contents], names: list[str], kept: slice
) -> tuple[Floats, dict[str, Floats]]:
    """Chain after chain: the draws, and the statistics that every chain has."""
    chains = [(dict(found.columns), chain) for found in files for chain in found.chains]
    total = sum(len(chain.rows[kept]) for _, chain in chains)
    check_memory(total * len(names), copies=1)
    draws, block, end = np.empty((total, len(names))), BLOCK_VALUES // len(names) + 1, 0
    for column_of, chain in chains:
        columns, rows = np.array([column_of[name] for name in names]), chain.rows[kept]
        place, end = draws[end : end + len(rows)], end + len(rows)
        for at in range(0, len(rows), block):
            place[at : at + block] = chain.table[np.ix_(rows[at : at + block], columns)]
    stats = {
        name: np.concatenate([chain.stats[name][chain.rows[kept]] for _, chain in chains])
        for name in (LP, WEIGHT, DIVERGING)
        if all(name in chain.stats for _, chain in chains)
    }
    return draws, stats
