"""The random walk's constants: its best acceptance rate, and the shapes of its step by name."""

# Optimal as the dimension grows (Roberts, Gelman and Gilks 1997).
TARGET_RATE = 0.234

PROPOSALS = ("normal", "laplace", "uniform", "student-t", "bactrian", "log-normal")
NORMAL, LAPLACE, UNIFORM, STUDENT_T, BACTRIAN, LOG_NORMAL = range(len(PROPOSALS))
