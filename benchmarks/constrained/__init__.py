"""Models with simplexes, orderings and integers, whose answers are known without MCMC.

Each function takes a seed for its data, and returns a `Known`.
"""

from benchmarks.constrained import continuous, integers

MODELS = {make.__name__: make for make in (*continuous.MODELS, *integers.MODELS)}
