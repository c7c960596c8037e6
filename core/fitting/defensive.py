"""Each component's defensive layer: a wide Student-t that keeps the weights π/q bounded."""

from dataclasses import replace

import numpy as np

from core.arrays import Floats
from core.constants import Tuning
from core.proposal.component import Component, log_student


def with_defensive_layer(component: Component, squares: Floats, weights: Floats) -> Component:
    """The likeliest width and weight, by EM, given the draws' squared lengths in z."""
    dim, widths = len(component.order), np.array(Tuning.LAYER_WIDTHS)[:, None]
    log_defensive = log_student(
        squares / widths**2, dim, min(component.dof, Tuning.DEFENSIVE_DOF)
    ) - dim * np.log(widths)
    odds = np.exp(np.clip(log_defensive - log_student(squares, dim, component.dof), -100, 100))
    fractions = np.full_like(widths, 0.1)
    for _ in range(6):
        fractions = (
            (fractions * odds / (1 - fractions + fractions * odds))
            @ weights[:, None]
            / weights.sum()
        )
        fractions = np.clip(fractions, *Tuning.LAYER_WEIGHTS)
    # The usual width stays unless the draws speak clearly for another.
    best = np.argmax(
        np.log(1 - fractions + fractions * odds) @ weights + 3 * (np.arange(len(odds)) == 0)
    )
    return replace(
        component,
        defensive_weight=float(fractions[best, 0]),
        defensive_width=float(widths[best, 0]),
    )
