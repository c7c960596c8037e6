"""Simplexes and orderings, against exact draws or quadrature."""

import numpy as np
from scipy import stats
from scipy.special import gammaln, logsumexp

import core
from benchmarks.constrained.known import Known, moments_of


def dirichlet(seed: int, alpha: tuple[float, ...] = (0.5, 2, 5, 1)) -> Known:
    powers, exact = np.array(alpha) - 1, stats.dirichlet(alpha)
    target = core.Target(
        lambda w: powers @ np.log(w), ["w"], shapes={"w": len(alpha)}, simplex=["w"]
    )
    moments = dict(
        zip(target.names, zip(exact.mean(), exact.var() ** 0.5, strict=True), strict=True)
    )
    return Known(target, gammaln(alpha).sum() - gammaln(sum(alpha)), moments)


def counts(seed: int) -> Known:
    """Thousands of counts in 12 bins, some of them empty."""
    rng = np.random.default_rng(seed)
    return dirichlet(seed, tuple(1.0 + rng.multinomial(3000, rng.dirichlet(np.full(12, 0.4)))))


def ordered_normals(seed: int) -> Known:
    words = {"shapes": {"m": 5}, "ordered": ["m"], "priors": {"m": stats.norm(0, 1)}}
    target = core.Target(lambda m: 0.0, **words)
    exact = np.sort(np.random.default_rng(seed).standard_normal((400_000, 5)))
    return Known(target, 0.0, dict(zip(target.names, map(moments_of, exact.T), strict=True)))


def mixture(seed: int) -> Known:
    """Two normals that overlap, with a simplex of weights and an ordered pair of bounded means."""
    rng = np.random.default_rng(seed)
    y = rng.normal(np.where(rng.random(60) < 0.35, -1.0, 1.3))

    def log_likelihood(p: dict) -> float:
        return np.log(np.exp(-0.5 * (y[:, None] - [p["low"], p["high"]]) ** 2) @ p["w"]).sum()

    target = core.Target(
        log_likelihood,
        ["w", "low", "high"],
        named=True,
        simplex=["w"],
        ordered=[("low", "high")],
        bounds={"low": (-3, 3), "high": (-3, 3)},
        priors={"w": stats.dirichlet([2, 2]), "low": stats.norm(0, 2), "high": stats.norm(0, 2)},
    )
    shares, means = (np.arange(80) + 0.5) / 80, (np.arange(120) + 0.5) / 20 - 3
    w, low, high = np.meshgrid(shares, means, means, indexing="ij")
    priors = stats.beta.pdf(w, 2, 2) * np.exp(-(low**2 + high**2) / 8) * (np.sign(high - low) + 1)
    bumps = np.exp(-0.5 * (y[:, None] - means) ** 2)
    logs = sum(np.log(w * bump[:, None] + (1 - w) * bump) for bump in bumps)
    weights = priors * np.exp(logs - logs.max())
    moments = {k: moments_of(v, weights) for k, v in {"w[0]": w, "low": low, "high": high}.items()}
    return Known(target, logsumexp(logs, b=priors / priors.sum()), moments)


MODELS = dirichlet, counts, ordered_normals, mixture
