"""A part's overall width and tail weight, by trying a few.

In many dimensions the curvature at the top says little about either, and Gauss-Newton would take
dozens of costly steps to mend them.
"""

from dataclasses import replace

import numpy as np

from core.kernels.transport import SPREAD
from core.tuning.fit import Fit
from core.tuning.lesson import Lesson
from core.tuning.misfit import misfit
from core.tuning.part import CHANNEL, ONE, Part, log_student

DOFS = (1.5, 3, 6, 12, 30, 100, 1000)
# As factors on the width that gives the draws their median squared length.
WIDTHS = (0.6, 0.8, 1, 1.25)


def with_radial_fit(fit: Fit, lesson: Lesson) -> Part:
    part, squares, dim = fit.part, fit.surface.squares, len(fit.part.order)
    order = np.argsort(squares)
    middle = np.searchsorted(np.cumsum(lesson.weights[order]), lesson.weights.sum() / 2)
    typical = np.sqrt(squares[order[middle]] / dim)

    def cost(dof: float, width: float) -> float:
        log_q = log_student(squares / width**2, dim, dof) - dim * np.log(width)
        return misfit(lesson, log_q + fit.surface.log_jacobian).total

    tries = [(part.dof, 1.0), *((dof, typical * width) for dof in DOFS for width in WIDTHS)]
    dof, width = min(tries, key=lambda each: cost(*each))
    is_width = (part.terms[:, CHANNEL] == SPREAD) & (part.terms[:, ONE] == 0)
    return replace(part, dof=dof, coefficients=part.coefficients + is_width * np.log(width))
