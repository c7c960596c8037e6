"""A Lotka-Volterra model fitted to noisy counts, by an ODE solver that gives no gradient.

`mcmc-tune run examples/predator_prey.py` prints the summary.
`python examples/predator_prey.py` also draws the fitted band over the data, in predator_prey.png.
"""

import numpy as np
from scipy.integrate import odeint

# Made-up counts of (prey, predators), one pair a year.
years = np.arange(13.0)
counts = np.array(
    [
        [31, 44, 66, 71, 43, 17, 12, 10, 14, 19, 35, 49, 75],
        [5, 6, 9, 26, 53, 47, 27, 16, 8, 6, 4, 6, 13],
    ]
).T

names = ["birth", "predation", "death", "feeding", "prey0", "predators0", "noise"]
bounds = dict.fromkeys(names, (0, None))
start = guess = np.array([0.5, 0.03, 0.8, 0.03, 30, 5, 0.2])


def rates(state, time, birth, predation, death, feeding):
    prey, predators = state.tolist()
    return prey * (birth - predation * predators), predators * (feeding * prey - death)


def populations(x, times):
    return odeint(rates, x[4:6], times, args=tuple(x[:4].tolist()), rtol=1e-5, atol=1e-5)


def log_density(x):
    # Each parameter is log-normal, within a factor of about 1.6 of the guess.
    log_prior = -np.sum(0.5 * (np.log(x / guess) / 0.5) ** 2 + np.log(x))
    misses, noise = np.log(counts / populations(x, years)), x[6]
    return log_prior - misses.size * np.log(noise) - 0.5 * np.sum(misses**2) / noise**2


def band_figure(draws):
    from matplotlib.figure import Figure

    times = np.linspace(0, years[-1], 200)
    curves = [populations(x, times) for x in draws[:: max(1, len(draws) // 400)]]
    low, median, high = np.quantile(curves, [0.05, 0.5, 0.95], axis=0)
    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots()
    for i, (species, colour) in enumerate([("prey", "#0072B2"), ("predators", "#D55E00")]):
        axes.fill_between(times, low[:, i], high[:, i], color=colour, alpha=0.25, linewidth=0)
        axes.plot(times, median[:, i], color=colour)
        axes.plot(years, counts[:, i], "o", color=colour, label=species)
    axes.set(xlabel="year", ylabel="count", title="Median and 90% band of the fitted curves")
    axes.legend(frameon=False)
    return figure


# Workers load this file too, and must not run what follows.
if __name__ == "__main__":
    import core

    run = core.sample(core.load_model(__file__), seed=1)
    print(run.summary())
    band_figure(run.flat).savefig("predator_prey.png", dpi=150)
