"""The kept draws as GetDist's weighted text, with their names and ranges beside them."""

from pathlib import Path

import numpy as np

from core.formats.free_name import single_words
from core.results.record import RunRecord

# GetDist skips this comment. It lets our own reader tell the chains apart again.
CHAINS_COMMENT = "# chains of equal length, one after another: "


def write_getdist(record: RunRecord, path: Path, paramnames: Path, ranges: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        print(f"{CHAINS_COMMENT}{len(record.draws)}", file=file)
        for draws, log_density in zip(record.draws, record.log_density, strict=True):
            weights = np.ones(len(draws))
            np.savetxt(file, np.column_stack([weights, -log_density, draws]), fmt="%.17g")

    target = record.target
    words = dict(zip(record.names, single_words(record.names), strict=True))
    with paramnames.open("w", encoding="utf-8") as file:
        for name, word in words.items():
            derived_mark = "" if name in target.free else "*"
            # GetDist adds the dollar signs itself.
            label = " ".join(target.labels.get(name, "").strip("$").split())
            print(f"{word}{derived_mark}\t{label}".rstrip(), file=file)

    with ranges.open("w", encoding="utf-8") as file:
        for name, *bounds in zip(target.free, target.lower, target.upper, strict=True):
            ends = [str(end) if np.isfinite(end) else "N" for end in bounds]
            print(words[name], *ends, *["periodic"] * (name in target.periodic), file=file)
