"""Realistic posteriors on synthetic data. `python -m benchmarks.models` works out their answers."""

import json
import zlib
from pathlib import Path

import numpy as np

from benchmarks.cases import LEVELS, Case
from benchmarks.disguise import Disguise
from benchmarks.models import curves, hierarchies, regressions, shapes
from benchmarks.models.model import Model

ANSWERS = Path(__file__).with_name("answers")
MODELS = {
    "logistic": regressions.logistic,
    "poisson": regressions.poisson,
    "quantile": regressions.quantile,
    "nonnegative": regressions.nonnegative,
    "conjugate": regressions.conjugate,
    "decays": curves.decays,
    "growth": curves.growth,
    "epidemic": curves.epidemic,
    "change-point": curves.change_point,
    "sinusoid": curves.sinusoid,
    "ring": shapes.ring,
    "ordered": shapes.ordered,
    "labels": shapes.labels,
    "hierarchical": hierarchies.hierarchical,
    "variance-components": hierarchies.variance_components,
    "gaussian-process": hierarchies.gaussian_process,
    "volatility": hierarchies.volatility,
}


def names() -> list[str]:
    return list(MODELS)


def model(name: str) -> Model:
    return MODELS[name](np.random.default_rng(zlib.crc32(name.encode())))


def case(name: str, disguise: int = 0) -> Case:
    """A disguise permutes the coordinates and rescales each by 1e-3 to 1e3. The evidence stays."""
    plain, answer = model(name), json.loads((ANSWERS / f"{name}.json").read_text())
    dim = len(plain.names)
    rng = np.random.default_rng([disguise, dim])
    worn = Disguise.random(rng, dim) if disguise else Disguise.none(dim)
    return Case(
        f"{name} #{disguise}" if disguise else name,
        worn.target(plain.log_density, plain.names, plain.bounds, plain.periodic),
        np.array(answer["mean"]),
        np.array(answer["sd"]),
        dict(zip(LEVELS, np.array(answer["quantiles"]), strict=True)),
        plain.is_heavy,
        answer["effective_size"],
        lambda draws: plain.view(worn.undo(draws)),
        log_evidence=plain.log_evidence,
    )
