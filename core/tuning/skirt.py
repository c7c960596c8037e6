"""Sizes a part's skirt, which covers what its fitted core leaves out."""

from dataclasses import replace

import numpy as np

from core.arrays import Floats
from core.tuning.part import FIRST_SKIRT_WIDTH, LEAST_SKIRT, SKIRT_DOF, Part, log_student

WIDTHS = FIRST_SKIRT_WIDTH * np.array([1, 0.7, 1.6, 2.5, 5])
MOST_SKIRT = 0.5


def with_skirt(part: Part, squares: Floats, weights: Floats) -> Part:
    """The likeliest width and weight, by EM, given the draws' squared lengths in z."""
    dim, widths = len(part.order), WIDTHS[:, None]
    skirts = log_student(squares / widths**2, dim, min(part.dof, SKIRT_DOF)) - dim * np.log(widths)
    odds = np.exp(np.clip(skirts - log_student(squares, dim, part.dof), -100, 100))
    shares = np.full_like(widths, 0.1)
    for _ in range(6):
        shares = (shares * odds / (1 - shares + shares * odds)) @ weights[:, None] / weights.sum()
        shares = np.clip(shares, LEAST_SKIRT, MOST_SKIRT)
    # The usual width stays unless the draws speak clearly for another.
    best = np.argmax(np.log(1 - shares + shares * odds) @ weights + 3 * (np.arange(len(odds)) == 0))
    return replace(part, skirt=float(shares[best, 0]), skirt_width=float(WIDTHS[best]))
