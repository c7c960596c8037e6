"""The random walk's constants: its best acceptance rate, and the shapes of its step by name."""

import math

# Optimal as the dimension grows (Roberts, Gelman and Gilks 1997).
TARGET_RATE = 0.234

SHAPES = ("normal", "laplace", "uniform", "student-t", "bactrian", "log-normal")
WITH_GRADIENT = ("langevin", "hamiltonian")
PROPOSALS = (*SHAPES, *WITH_GRADIENT)
NORMAL, LAPLACE, UNIFORM, STUDENT_T, BACTRIAN, LOG_NORMAL, LANGEVIN, HAMILTONIAN = range(8)
# Of a Hamiltonian proposal. On a standard normal, a quarter of a turn gives an independent draw.
INTEGRATION_TIME = math.pi / 2
