"""The course of the tuning, pooled until its trend shows through the noise."""

import numpy as np

from core.results.record import History

# Each entry ends this many times further on than the one before, if the history is that fine.
GROWTH = 1.2


def legible_history(history: History, first_scale: float | None = None) -> History:
    """`first_scale` is shown at step 1, since adaptation does its most before the first entry."""
    steps = history.steps
    if not len(steps):
        return history
    stretch = np.floor(np.log(steps) / np.log(GROWTH))
    firsts = np.flatnonzero(np.diff(stretch, prepend=-1))
    lasts = np.append(firsts[1:], len(steps)) - 1
    weights = np.diff(steps, prepend=0)
    rate, esjd = (
        np.add.reduceat(each * weights, firsts) / np.add.reduceat(weights, firsts)
        for each in (history.acceptance_rate, history.esjd)
    )
    entries = np.array([steps[lasts], history.evaluations[lasts], rate, history.scale[lasts], esjd])
    if first_scale is not None and steps[0] > 1:
        entries = np.column_stack([[1, 0, np.nan, first_scale, np.nan], entries])
    return History(*entries)
