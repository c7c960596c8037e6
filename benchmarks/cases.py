"""Targets with known answers, given as plain functions, and what it means to get them right."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

import numpy as np

import core

POSTERIORS = Path(__file__).parents[2] / "shared" / "posteriors"
HARD_MODELS = POSTERIORS.with_name("hard-models")
# Their means mix slowly or never without gradients, so they are judged only on false trust.
LATENT = ("radon", "stoch_vol", "german_sparse", "lorenz_bridge")
# The columns whose order tells the labellings apart.
LABELLED = {"labels_four": [0, 1, 2, 3], "two_decays": [1, 3], "two_waves_swap": [0, 3]}
# The published 1.187 lacks the tail where φ nears 1 and μ is hardly held. This is from 100,000
# draws of NumPyro's NUTS, with μ scaled by its conditional sd, and no divergence.
CORRECTED_SDS = {"stoch_vol": {"mu": 1.366}}
LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class Case:
    name: str
    target: core.Target
    mean: np.ndarray
    sd: np.ndarray
    quantiles: dict[float, np.ndarray]
    is_heavy: bool = False  # so that even exact draws can miss the moments
    reference_size: float = np.inf  # of the sample that the answer comes from
    view: Callable[[np.ndarray], np.ndarray] = np.asarray  # draws in the answer's terms
    # With several modes or labellings: their weights, and which of them each draw is in.
    weights: np.ndarray | None = None
    mode_of: Callable[[np.ndarray], np.ndarray] | None = None
    log_evidence: float | None = None  # log ∫ density, over the bounds

    def error(self, draws: np.ndarray) -> float:
        """The worst error of (draw, parameter) rows, as a share of what is allowed."""
        if len(draws) == 0:
            return np.inf
        return max(self._error_of_weights(draws), self._error_of_marginals(self.view(draws)))

    def _error_of_weights(self, draws: np.ndarray) -> float:
        """Each must be within 0.07, and within a factor of 1.6."""
        if self.weights is None or self.mode_of is None:
            return 0.0
        found = np.bincount(self.mode_of(draws), minlength=len(self.weights)) / len(draws)
        ratios = np.log(np.maximum(found, 1e-300) / self.weights)
        return max(np.abs(found - self.weights).max() / 0.07, np.abs(ratios).max() / np.log(1.6))

    def _error_of_marginals(self, draws: np.ndarray) -> float:
        if self.is_heavy:
            return max(
                np.abs(np.mean(draws < cut, axis=0) - p).max() / (4.5 * np.sqrt(p * (1 - p) / 400))
                for p, cut in self.quantiles.items()
            )
        misses = (draws.mean(axis=0) - self.mean) / self.sd, draws.std(axis=0) / self.sd - 1
        return float(np.abs(misses).max() / 0.15)

    def covered(self, run: core.Run) -> np.ndarray:
        """Whether each mean is within two Monte Carlo errors, the answer's own included."""
        summary = core.summarize(self.view(run.draws))
        means, errors = np.array([(row.mean, row.mcse) for row in summary]).T
        return np.abs(means - self.mean) <= 2 * np.hypot(errors, self.sd / self.reference_size**0.5)


def builtin(name: str, dim: int, **options: float) -> Case:
    """Hidden in a plain function, so that nothing known about it can help."""
    import numba

    known = core.target(name, dim, **options)
    family, function, constants = known.family, numba.njit(known.function), known.args[0]
    assert family
    bounds = dict.fromkeys(known.names, family.support)
    return Case(
        f"{name} {dim}",
        core.Target(lambda x: function(x, constants), known.names, bounds=bounds),
        np.array([family.mean(i) for i in range(dim)]),
        np.array([family.sd(i) for i in range(dim)]),
        {p: np.array([family.quantile(i, p) for i in range(dim)]) for p in LEVELS},
        is_heavy=name in ("funnel", "rosenbrock", "banana", "student-t", "carpet", "mixture"),
    )


def posterior(name: str) -> Case:
    answer = json.loads((POSTERIORS / "reference" / f"{name}.json").read_text())
    return Case(
        name,
        core.load_model(POSTERIORS / f"{name}.py"),
        np.array(answer["mean"]),
        np.array(answer["sd"]),
        {0.05: np.array(answer["q05"]), 0.95: np.array(answer["q95"])},
        is_heavy=name == "eight_schools",
        reference_size=answer["draws"],
    )


def posterior_names() -> list[str]:
    return sorted(path.stem for path in POSTERIORS.glob("*.py"))


def hard_model(name: str) -> Case:
    answer = json.loads((HARD_MODELS / "reference" / f"{name}.json").read_text())
    target, logged = core.load_model(HARD_MODELS / f"{name}.py"), answer.get("log", {})
    is_logged = np.isin(answer["names"], list(logged))
    mean, sd = np.array(answer["mean"]), np.array(answer["sd"])
    for index in np.flatnonzero(is_logged):
        mean[index], sd[index] = (logged[answer["names"][index]][key] for key in ("mean", "sd"))

    for parameter, value in CORRECTED_SDS.get(name, {}).items():
        sd[answer["names"].index(parameter)] = value

    def view(draws: np.ndarray) -> np.ndarray:
        return np.where(is_logged, np.log(np.where(is_logged, draws, 1)), draws)

    case = Case(name, target, mean, sd, {}, view=view)
    return labelled(case, LABELLED[name]) if name in LABELLED else case


def labelled(case: Case, columns: list[int]) -> Case:
    """Every order of these columns has the same weight."""
    orders = {order: i for i, order in enumerate(permutations(range(len(columns))))}

    def mode_of(draws: np.ndarray) -> np.ndarray:
        return np.array([orders[tuple(row)] for row in draws[:, columns].argsort(axis=1).tolist()])

    return replace(case, weights=np.full(len(orders), 1 / len(orders)), mode_of=mode_of)


def hard_model_names() -> list[str]:
    return sorted(path.stem for path in HARD_MODELS.glob("*.py"))


def centred_schools() -> Case:
    """The answer is by quadrature, since μ and the effects integrate out. τ is on a log scale."""
    data = json.loads((POSTERIORS / "data" / "eight_schools.json").read_text())
    y, se = np.array(data["y"], dtype=float), np.array(data["sigma"], dtype=float)

    def log_density(x: np.ndarray) -> float:
        mu, tau, effects = x[0], x[1], x[2:]
        prior = -0.5 * (mu / 5) ** 2 - np.log1p((tau / 5) ** 2) - len(y) * np.log(tau)
        return prior - 0.5 * np.sum(((effects - mu) / tau) ** 2 + ((y - effects) / se) ** 2)

    rng, taus = np.random.default_rng(0), np.exp(np.linspace(-14, 6, 20_001))[:, None]
    weights = 1 / (se**2 + taus**2)
    precisions, pulls = 1 / 25 + weights.sum(axis=1), weights @ y
    levels = 0.5 * (np.log(weights).sum(1) - np.log(precisions) + pulls**2 / precisions)
    masses = np.exp(levels - 0.5 * weights @ y**2) * (taus / (1 + (taus / 5) ** 2))[:, 0]
    picks = rng.choice(len(taus), 400_000, p=masses / masses.sum())
    tau, mu = taus[picks], rng.normal(pulls[picks] / precisions[picks], precisions[picks] ** -0.5)
    variances = 1 / (1 / se**2 + 1 / tau**2)
    effects = rng.normal(variances * (y / se**2 + mu[:, None] / tau**2), variances**0.5)

    def view(draws: np.ndarray) -> np.ndarray:
        return np.concatenate([draws[..., :1], np.log(draws[..., 1:2]), draws[..., 2:]], axis=-1)

    names = ["mu", "tau", *(f"theta{j + 1}" for j in range(len(y)))]
    target = core.Target(log_density, names, bounds={"tau": (0, None)})
    return from_draws("centred schools", target, np.column_stack([mu, tau, effects]), True, view)


def from_draws(
    name: str,
    target: core.Target,
    draws: np.ndarray,
    is_heavy: bool = False,
    view: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> Case:
    draws = view(draws)
    quantiles = dict(zip(LEVELS, np.quantile(draws, LEVELS, axis=0), strict=True))
    return Case(name, target, draws.mean(0), draws.std(0), quantiles, is_heavy, len(draws), view)
