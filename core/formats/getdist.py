"""The kept draws as GetDist's weighted text, with their names and ranges beside them."""

from pathlib import Path

import numpy as np

from core.formats.free_name import single_words
from core.formats.samples import LP, WEIGHT, Samples

# GetDist skips this comment. It lets our own reader tell the chains apart again.
CHAINS_COMMENT = "# chains of equal length, one after another: "


def write_getdist(samples: Samples, path: Path, paramnames: Path, ranges: Path) -> None:
    shape = samples.draws.shape[:2]
    weights, lp = samples.stats.get(WEIGHT, np.ones(shape)), samples.stats.get(LP, np.zeros(shape))
    with path.open("w", encoding="utf-8") as file:
        print(f"{CHAINS_COMMENT}{len(samples.draws)}", file=file)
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
