"""Whitening, and products whose last bits do not depend on the batch."""

import numpy as np

from core.arrays import Floats


def rowwise(rows: Floats, other: Floats) -> Floats:
    """rows @ other. BLAS would round a row by its place, and so let the batches change a draw."""
    return (np.ascontiguousarray(rows)[:, None] @ other)[:, 0]


def squared_norms(rows: Floats) -> Floats:
    return rowwise(rows**2, np.ones(rows.shape[1]))


def whitening_of(offsets: Floats) -> Floats:
    """The W that gives offsets·W unit second moments, and turns the axes least."""
    widths = np.sqrt(np.mean(offsets**2, axis=0)) + 1e-300
    _, lengths, turn = np.linalg.svd(offsets / widths / len(offsets) ** 0.5, full_matrices=False)
    return np.ascontiguousarray((turn.T / np.maximum(lengths, 1e-9)) @ turn / widths[:, None])
