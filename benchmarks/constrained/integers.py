"""Integer parameters, against enumeration. The other parameters are integrated in closed form."""

from itertools import combinations, product

import numpy as np
from scipy import stats
from scipy.special import betaln, gammaln, logsumexp

import core
from benchmarks.constrained.known import Known


def enumerated(
    target: core.Target, names: list[str], values: np.ndarray, logs: np.ndarray
) -> Known:
    """`logs` is the log of prior times marginal likelihood, at each row of `values`."""
    weights, table = np.exp(logs - logsumexp(logs)), np.reshape(values, (len(logs), -1))
    probabilities = {}
    for name, column in zip(names, table.T, strict=True):
        distinct, which = np.unique(column, return_inverse=True)
        probabilities[name] = dict(zip(distinct, np.bincount(which, weights), strict=True))
    return Known(target, logsumexp(logs), probabilities=probabilities)


def _segments(y: np.ndarray, changes: int) -> Known:
    """Poisson counts whose rate, with the prior Exp(1), changes so many times."""
    sums = np.append(0, np.cumsum(y))

    def log_likelihood(p: dict) -> float:
        cuts = [0, *np.atleast_1d(p["k"]), len(y)]
        return np.diff(sums[cuts]) @ np.log(p["rate"]) - np.diff(cuts) @ p["rate"]

    target = core.Target(
        log_likelihood,
        shapes={"rate": changes + 1} | ({"k": changes} if changes > 1 else {}),
        ordered=["k"] * (changes > 1),
        priors={"k": stats.randint(1, len(y)), "rate": stats.expon()},
        named=True,
    )
    places = np.array([*combinations(range(1, len(y)), changes)])
    cuts = np.pad(places, [(0, 0), (1, 1)], constant_values=(0, len(y)))
    shapes = np.diff(sums[cuts]) + 1
    logs = np.sum(gammaln(shapes) - shapes * np.log(np.diff(cuts) + 1), axis=1)
    return enumerated(target, target.names[:changes], places, logs - np.log(len(places)))


def change_point(seed: int) -> Known:
    return _segments(np.random.default_rng(seed).poisson(np.repeat([3, 0.9], [40, 70])), 1)


def distant_change_points(seed: int) -> Known:
    """One change is fitted where there were two, with the same counts before and after."""
    rng = np.random.default_rng(seed)
    outer = rng.poisson(1, 25)
    return _segments(np.concatenate([outer, rng.poisson(5, 60), outer[::-1]]), 1)


def two_change_points(seed: int) -> Known:
    return _segments(np.random.default_rng(seed).poisson(np.repeat([3, 1, 2.5], [35, 40, 35])), 2)


def _binomial(y: np.ndarray, prior: object, values: np.ndarray) -> Known:
    def log_choices(n: np.ndarray) -> np.ndarray:
        return np.sum(gammaln(n + 1) - gammaln(n - y + 1), axis=-1)

    def log_likelihood(x: np.ndarray) -> float:
        n, p = x
        return log_choices(n) + y.sum() * np.log(p) + (n * len(y) - y.sum()) * np.log1p(-p)

    priors = {"N": prior, "p": stats.uniform()}
    target = core.Target(log_likelihood, priors=priors, bounds={"N": (y.max(), None)})
    logs = log_choices(values[:, None]) + betaln(y.sum() + 1, values * len(y) - y.sum() + 1)
    return enumerated(target, ["N"], values, logs + prior.logpmf(values) - prior.logsf(y.max() - 1))


def binomial(seed: int) -> Known:
    y = np.random.default_rng(seed).binomial(60, 0.35, 12)
    return _binomial(y, stats.randint(1, 501), np.arange(y.max(), 501))


def large_binomial(seed: int) -> Known:
    """A thin ridge over tens of thousands of values, with no upper bound."""
    y = np.random.default_rng(seed).binomial(20_000, 0.3, 10)
    return _binomial(y, stats.geom(1 / 20_000), np.arange(y.max(), 500_000))


def _selection(x: np.ndarray, y: np.ndarray, prior_sd: float) -> Known:
    """y ~ N(X·(flags·β), 1), after Kuo and Mallick (1998)."""
    count = x.shape[1]
    target = core.Target(
        lambda p: -0.5 * np.sum((y - x @ (p["flag"] * p["beta"])) ** 2),
        shapes={"flag": count, "beta": count},
        priors={"flag": stats.bernoulli(0.5), "beta": stats.norm(0, prior_sd)},
        named=True,
    )
    flags, logs = np.array([*product([0, 1], repeat=count)]), []
    for used in (x[:, row == 1] for row in flags):
        precision, linear = used.T @ used + np.eye(used.shape[1]) / prior_sd**2, used.T @ y
        fit = linear @ np.linalg.solve(precision, linear) - y @ y
        logs.append((fit - np.linalg.slogdet(precision * prior_sd**2)[1]) / 2 - count * np.log(2))
    return enumerated(target, target.names[:count], flags, np.array(logs))


def flags(seed: int, correlation: float = 0.0, prior_sd: float = 2.0) -> Known:
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((60, 10)) * (1 - correlation) ** 0.5
    x += rng.standard_normal((60, 1)) * correlation**0.5
    beta = [1.5, -0.8, 0.45, 0.35, -0.3, 0.2, 0, 0, 0, 0]
    return _selection(x, rng.normal(x @ beta), prior_sd)


def correlated_flags(seed: int) -> Known:
    return flags(seed, correlation=0.6, prior_sd=1.0)


def either_term(seed: int) -> Known:
    """Two of the predictors are nearly the same, and one of them is needed."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((80, 4))
    x[:, 1] = x[:, 0] + 0.03 * x[:, 1]
    return _selection(x, rng.normal(x @ [1, 1, 0.3, 0]), 10.0)


def aliases(seed: int) -> Known:
    """The count of cycles between two eclipses. Under each count the period is sharp, and other."""
    span, error, counts = 1000.0, 0.01, np.arange(20, 61)
    rough = np.random.default_rng(seed).uniform(23, 27)
    target = core.Target(
        lambda x: -0.5 * ((x[0] * x[1] - span) / error) ** 2,
        priors={"cycles": stats.randint(20, 61), "period": stats.norm(rough, 1)},
    )
    logs = stats.norm.logpdf(span, counts * rough, np.hypot(counts, error))
    return enumerated(target, ["cycles"], counts, logs + np.log(error * (2 * np.pi) ** 0.5 / 41))


def assignments(seed: int) -> Known:
    """Which of 30 points are outliers, beside the mean of the rest."""
    rng = np.random.default_rng(seed)
    y, grid = rng.normal(0, np.where(rng.random(30) < 0.2, 4, 1)), np.linspace(-4, 4, 4001)
    target = core.Target(
        lambda p: -np.sum(0.5 * ((y - p["mu"]) / (1 + 3 * p["z"])) ** 2 + np.log(4) * p["z"]),
        shapes={"z": 30},
        priors={"z": stats.bernoulli(0.2), "mu": stats.norm(0, 1)},
        named=True,
    )
    squares = (y[:, None] - grid) ** 2
    inner, outer = 0.8 * np.exp(-squares / 2), 0.05 * np.exp(-squares / 32)
    weights = np.prod(inner + outer, axis=0) * stats.norm.pdf(grid) * (grid[1] - grid[0])
    shares = outer / (inner + outer) @ weights / weights.sum()
    probabilities = {f"z[{i}]": {0: 1 - share, 1: share} for i, share in enumerate(shares)}
    return Known(target, np.log(weights.sum()), probabilities=probabilities)


def hidden_signal(seed: int) -> Known:
    """A flag for a wave whose frequency is sharp. With the flag off, nothing shows where it is."""
    rng = np.random.default_rng(seed)
    t = rng.uniform(0, 30, 60)
    y, grid = rng.normal(0.75 * np.sin(rng.uniform(2, 8) * t)), np.linspace(1, 10, 20_001)
    target = core.Target(
        lambda x: -0.5 * np.sum((y - 0.75 * x[0] * np.sin(x[1] * t)) ** 2),
        priors={"on": stats.bernoulli(0.2), "frequency": stats.uniform(1, 9)},
    )
    logs = -0.5 * np.sum((y - 0.75 * np.sin(grid[:, None] * t)) ** 2, axis=1)
    both = np.array([np.log(0.8) - y @ y / 2, logsumexp(logs, b=0.2 / len(grid))])
    return enumerated(target, ["on"], np.arange(2), both)


def known_sum(seed: int) -> Known:
    """Integers alone, of which only the sum was counted."""
    total, priors = 40 + seed % 10, {"a": stats.poisson(12), "b": stats.poisson(30)}
    target = core.Target(lambda x: -20 * (x.sum() - total) ** 2, priors=priors)
    pairs = np.array([*product(range(100), repeat=2)])
    logs = priors["a"].logpmf(pairs[:, 0]) + priors["b"].logpmf(pairs[:, 1])
    return enumerated(target, ["a", "b"], pairs, logs - 20 * (pairs.sum(axis=1) - total) ** 2)


def certain(seed: int) -> Known:
    """A change point that the data leave in no doubt."""
    return _segments(np.random.default_rng(seed).poisson(np.repeat([0.2, 25], [70, 40])), 1)


MODELS = (
    *(change_point, distant_change_points, two_change_points, certain, binomial, large_binomial),
    *(flags, correlated_flags, either_term, aliases, assignments, hidden_signal, known_sum),
)
