"""Targets with several modes of known weight, given as plain functions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import core
from benchmarks import cases, models


@dataclass(frozen=True)
class Modes:
    name: str
    target: core.Target
    weights: list[float]
    homes: Callable[[np.ndarray], np.ndarray]  # the mode of each draw, or of each coordinate

    def error(self, draws: np.ndarray) -> float:
        """The worst error of any weight."""
        homes = self.homes(draws)
        return max(
            np.abs(np.mean(homes == k, axis=0) - w).max() for k, w in enumerate(self.weights)
        )


def normal_mixture(
    name: str, centres: np.ndarray, widths: np.ndarray, weights: list[float]
) -> Modes:
    dim = centres.shape[1]
    heights = np.log(weights) - dim * np.log(widths)

    def levels(x: np.ndarray) -> np.ndarray:
        return heights - 0.5 * np.sum((x[..., None, :] - centres) ** 2, axis=-1) / widths**2

    target = core.Target(lambda x: np.logaddexp.reduce(levels(x)), dim=dim)
    return Modes(name, target, weights, lambda draws: levels(draws).argmax(axis=-1))


def turned_mixture(seed: int, dim: int = 20) -> Modes:
    direction = np.random.default_rng(seed).standard_normal(dim)
    centres = np.outer([-15, 0, 15], direction / np.linalg.norm(direction))
    return normal_mixture("turned mixture", centres, np.array([1, 0.5, 2]), [0.6, 0.3, 0.1])


def needle(dim: int, distance: float = 5.0) -> Modes:
    centres = np.outer([0, distance], np.ones(dim) / np.sqrt(dim))
    return normal_mixture(f"needle {dim}", centres, np.array([1, 0.01]), [0.5, 0.5])


def carpet(dim: int, spacing: float) -> Modes:
    target = cases.builtin("carpet", dim, spacing=spacing).target
    cuts = [-spacing / 2, spacing / 2]
    return Modes(
        f"carpet {dim}, {spacing:g}", target, [0.5, 0.3, 0.2], lambda x: np.digitize(x, cuts)
    )


def labels() -> Modes:
    return Modes("labels", models.case("labels").target, [0.5, 0.5], lambda x: x[:, 1] < x[:, 2])
