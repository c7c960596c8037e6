"""Made-up draws, and the text in which samplers write them."""

import io

import numpy as np

RNG = np.random.default_rng(1)
NOISE = RNG.normal(size=(4, 300, 2))
ROWS = NOISE.reshape(-1, 2)
# Nested samples of N((1, 20), I) under a flat prior, in the order of their likelihood.
OFFSETS = np.array(sorted(RNG.uniform(-4, 6, size=(3000, 2)).tolist(), key=lambda p: -np.hypot(*p)))
POINTS, LOG_L = OFFSETS + np.array([1, 20]), -0.5 * np.square(OFFSETS).sum(axis=1)
W = np.exp(LOG_L) / np.exp(LOG_L).sum()


def rows(*columns, sep=" "):
    text = io.StringIO()
    np.savetxt(text, np.column_stack(columns), fmt="%.10g", delimiter=sep)
    return text.getvalue()


def cosmosis(sampler, columns, *settings):
    lines = [f"m--a m--b {columns}".replace(" ", "\t"), f"sampler={sampler}", *settings]
    return "".join(f"#{line}\n" for line in [*lines, "# [emcee]", "# walkers = 7"])


def ptmcmc(draws):
    rate = np.cumsum(draws[:, 0] > 0.5) / np.arange(1, len(draws) + 1)
    return rows(draws, -(draws**2), rate, np.ones(len(draws)), sep="\t")


NAMES = "a\t\\alpha\nb*\n"
