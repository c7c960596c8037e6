"""The shapes that a random walk's step can have, by the names that users give them."""

PROPOSALS = ("normal", "laplace", "uniform", "student-t", "bactrian", "log-normal")
NORMAL, LAPLACE, UNIFORM, STUDENT_T, BACTRIAN, LOG_NORMAL = range(len(PROPOSALS))
