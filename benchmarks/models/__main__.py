"""Regenerate the stored answers: `python -m benchmarks.models [NAME...]`."""

import json
import sys

import numpy as np

from benchmarks.cases import LEVELS
from benchmarks.models import ANSWERS, model, names


def rounded(values: np.ndarray) -> list:
    return np.vectorize(lambda value: float(f"{value:.7g}"))(values).tolist()


def answer(name: str) -> dict:
    plain = model(name)
    with np.errstate(all="ignore"):
        draws = plain.view(plain.source(plain.bounded_density, np.random.default_rng(0)))
    flat = draws.reshape(-1, draws.shape[-1])
    # The chains' means scatter as sd / √(effective size of one chain).
    size = draws.shape[1] * np.min(flat.var(axis=0) / draws.mean(axis=0).var(axis=0))
    return {
        "effective_size": int(min(size, len(flat))),
        "mean": rounded(flat.mean(axis=0)),
        "sd": rounded(flat.std(axis=0)),
        "quantiles": rounded(np.quantile(flat, LEVELS, axis=0)),
    }


ANSWERS.mkdir(exist_ok=True)
for name in sys.argv[1:] or names():
    result = answer(name)
    (ANSWERS / f"{name}.json").write_text(json.dumps(result) + "\n")
    print(f"{name}: effective size {result['effective_size']:,}", flush=True)
