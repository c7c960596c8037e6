"""A dose-response curve. The priors supply the names, the bounds and the starts.

Run it with `mcmc-tune run examples/dose_response.py`.
"""

import numpy as np
from scipy import stats

# Made-up data: of 20 animals at each dose, how many responded.
dose = np.array([0.5, 1, 2, 4, 8, 16, 32])
responded = np.array([1, 2, 4, 9, 14, 18, 19])
group_size = 20

priors = {
    "ed50": stats.lognorm(1.5, scale=5),
    "slope": stats.gamma(2),
    "background": stats.beta(1, 9),
}
labels = {"ed50": r"\mathrm{ED}_{50}", "ed90": r"\mathrm{ED}_{90}"}
named = True


def log_density(p):
    """The likelihood alone, and the dose that has 90% of the full effect."""
    effect = 1 / (1 + (p["ed50"] / dose) ** p["slope"])
    chance = p["background"] + (1 - p["background"]) * effect
    level = responded @ np.log(chance) + (group_size - responded) @ np.log1p(-chance)
    return level, {"ed90": p["ed50"] * 9 ** (1 / p["slope"])}
