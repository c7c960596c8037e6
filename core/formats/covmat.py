"""The tuned proposal as the covariance matrix that Cobaya starts from."""

from pathlib import Path

import numpy as np

from core.arrays import Floats
from core.diagnostics.angles import unwrapped
from core.errors import InputError
from core.formats.free_name import single_words
from core.formats.samples import Samples

# Cobaya's default `proposal_scale`. It takes the file as Σ and multiplies it by this²/d.
COBAYA_SCALE = 2.4


def write_covmat(samples: Samples, path: Path) -> None:
    dim = len(samples.free)
    header = " ".join(single_words(samples.names)[:dim])
    np.savetxt(path, _covariance(samples, dim), fmt="%.17g", header=header, encoding="utf-8")


def _covariance(samples: Samples, dim: int) -> Floats:
    if samples.run and (proposal := samples.run.findings.get("proposal")):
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
