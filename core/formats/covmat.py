"""The tuned proposal as the covariance matrix that Cobaya starts from."""

from pathlib import Path

import numpy as np

from core.arrays import Floats
from core.errors import InputError
from core.formats.free_name import single_words
from core.results.record import RunRecord

# Cobaya's default `proposal_scale`. It takes the file as Σ and multiplies it by this²/d.
COBAYA_SCALE = 2.4


def write_covmat(record: RunRecord, path: Path) -> None:
    dim = len(record.target.free)
    header = " ".join(single_words(record.names)[:dim])
    np.savetxt(path, _covariance(record, dim), fmt="%.17g", header=header, encoding="utf-8")


def _covariance(record: RunRecord, dim: int) -> Floats:
    if proposal := record.findings.get("proposal"):
        shape = np.eye(dim) if proposal["covariance"] is None else proposal["covariance"]
        scale = np.broadcast_to(proposal["scale"], dim)
        return np.outer(scale, scale) * shape * dim / COBAYA_SCALE**2
    draws = record.draws[..., :dim].reshape(-1, dim)
    if len(draws) <= dim:
        raise InputError(
            f"a covariance of {dim} parameters needs over {dim} draws, "
            f"and the {record.method} run has {len(draws)}: let it run for longer"
        )
    return np.atleast_2d(np.cov(draws, rowvar=False))
