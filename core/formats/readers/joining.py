"""The files of one run, joined into one array."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.arrays import Floats
from core.diagnostics.draws import checked_weights
from core.diagnostics.text import listed
from core.errors import FileError, InputError, whole_number
from core.formats.memory import check_memory
from core.formats.readers.contents import (
    LOG_WEIGHT,
    Chain,
    Contents,
    UnreadableError,
    is_by_likelihood,
)
from core.formats.readers.files import Files, naming, read_all
from core.formats.samples import DIVERGING, LP, WEIGHT, Samples
from core.writing import PathLike

# Copying this many numbers at a time keeps the temporary array small.
BLOCK_VALUES = 1 << 16
DIVERGENCE_ADVICE = "More draws will not mend that: raise adapt_delta, or reparameterise the model."

# A count of draws or, under 1, a fraction: one for all files, or one for each.
BurnIn = float | Mapping[Path, float]


def read_chain_files(paths: PathLike | Iterable[PathLike], burn_in: BurnIn = 0) -> Samples:
    """Read the chains of one run."""
    for each in burn_in.values() if isinstance(burn_in, Mapping) else [burn_in]:
        burn_in_draws(each, 0)  # a faulty one is refused before any file is read
    files, passed_over = read_all(paths)
    notices = [f"Passed over as side files: {listed(passed_over)}."] if passed_over else []
    return joined(files, burn_in, notices)


def burn_in_draws(burn_in: float, length: int) -> int:
    if isinstance(burn_in, float) and 0 < burn_in < 1:
        # Rounded first, since 0.29 * 100 is just under 29.
        return min(int(round(burn_in * length, 6)), max(length - 1, 0))
    return whole_number("burn_in, unless a fraction under 1,", burn_in, least=0)


def joined(
    files: Files, burn_in: BurnIn = 0, remarks: Sequence[str] = (), only: str | None = None
) -> Samples:
    """`remarks` are further notices. With `only`, no other parameter is copied."""
    names = _shared_names(files)
    names = names if only is None else [only]
    with naming(files[0][0]):
        files, is_weighted = _apply_weights(files)
    notices = [f"{path.name}: {notice}" for path, found in files for notice in found.notices]
    notices += remarks
    has_burn_in = any(burn_in.values()) if isinstance(burn_in, Mapping) else bool(burn_in)
    is_markov = not is_weighted or _is_markov(files, has_burn_in)

    firsts = _first_draws(files, burn_in)
    files = [(path, _from_draw(found, firsts[path])) for path, found in files]
    lengths = [len(chain.rows) for _, found in files for chain in found.chains]
    length = min(lengths)
    # Only R-hat needs chains of one length, and weighted samples have none.
    is_pooled = is_weighted and max(lengths) > length
    notices += _length_notices(firsts, length, max(lengths), is_pooled)
    warnings = [f"{path.name}: {each}" for path, found in files for each in found.warnings]
    warnings += _divergences(files)

    kept = slice(None if is_pooled else length)
    with naming(files[0][0]):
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
        burn_in=max(firsts.values()),
    )


def extent(path: Path, found: Contents) -> tuple[int, bool]:
    """The draws in a file's shortest chain, and whether they are nested samples."""
    with naming(path):
        [(_, found)], is_weighted = _apply_weights([(path, found)])
    return _shortest(found), is_weighted and bool(_is_nested(found))


def _shortest(found: Contents) -> int:
    return min(len(chain.rows) for chain in found.chains)


def _first_draws(files: Files, burn_in: BurnIn) -> dict[Path, int]:
    """A fraction is of the shortest chain in the files that it is given for."""
    firsts, shortest = {}, min(_shortest(found) for _, found in files)
    for path, found in files:
        if isinstance(burn_in, Mapping):
            own, length, whose = burn_in[path], _shortest(found), path.name
        else:
            own, length, whose = burn_in, shortest, "a chain"
        first = firsts[path] = burn_in_draws(own, length)
        if first >= length:
            raise InputError(
                f"a burn-in of {first:,} leaves none of the {length:,} draws of {whose}"
            )
    return firsts


def _from_draw(found: Contents, first: int) -> Contents:
    return replace(found, chains=[replace(each, rows=each.rows[first:]) for each in found.chains])


def _length_notices(firsts: dict[Path, int], least: int, most: int, is_pooled: bool) -> list[str]:
    """`least` and `most` are the chains' lengths after the burn-in."""
    first = max(firsts.values())
    if min(firsts.values()) < first:
        each = ", ".join(f"{count:,} of {path.name}" for path, count in firsts.items() if count)
        notices, draws = [f"Draws left out as burn-in: the first {each}."], "draws after burn-in"
    else:
        notices = [f"The first {first:,} draws of each chain are left out as burn-in."] * (
            first > 0
        )
        least, most, draws = least + first, most + first, "draws"
    if most > least:
        outcome = "They are pooled." if is_pooled else f"Each is cut to its first {least:,}."
        notices.insert(0, f"The chains have from {least:,} to {most:,} {draws}. {outcome}")
    return notices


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


def _is_nested(found: Contents) -> bool | None:
    if found.is_nested is None:
        return is_by_likelihood(found.chains[0].stats.get(LP))
    return found.is_nested


def _is_markov(files: Files, has_burn_in: bool) -> bool:
    """Whether weighted rows are the steps of a chain, which may be autocorrelated."""
    signs = [_is_nested(found) for _, found in files]
    if any(signs) and len(files) > 1:
        runs = listed(path.name for path, _ in files)
        raise FileError(f"{runs} are separate runs of nested sampling: read one at a time")
    if any(signs) and has_burn_in:
        raise InputError("nested samples take no burn-in: their weights already allow for it")
    return not any(signs) and (False in signs or sum(len(f.chains) for _, f in files) > 1)


def _divergences(files: Files) -> list[str]:
    """R-hat and ESS can look good while a Hamiltonian sampler fails to enter a region."""
    sentences = []
    for path, found in files:
        flags = [c.stats[DIVERGING][c.rows] for c in found.chains if DIVERGING in c.stats]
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
