"""The search's tuning constants, each with its reason."""

# Effort

# Points in the first wave. A basin that fills 0.5% of the scatter holds one in 98 searches of 100.
FIRST_WAVE = 800
# Evaluations after any sign of hidden mass. Weaker signs get a third of it, a plateau twice as
# much, and no search more than four times: what nested sampling pays for such targets.
PATIENCE = 18_000
# So many maxima, however low, make a landscape rugged. Smooth fits often have two or three.
RUGGED = 5
# A peak matters if it has this share of the mass: well under the error allowed in a weight.
MATTERS = 0.03
# Calls for a check by sampling: of the noise, a symmetry or a valley. An sd is then good to 20%.
REPEATS = 12

# Modes

# Two maxima are one mode unless the log target dips by this much between them. Any move crosses it.
DIP = 0.5
# Laplace's estimate of a mode's log mass is seldom off by this much.
NEGLIGIBLE = 12.0
# As many as q can have components.
MAX_MODES = 8
# The labellings of 7 components. Each step of a chain measures its distance to all of them.
MAX_GROUP = 5040

# Walls and scales

# A ratio of log densities beyond which one says nothing of the other, as at a penalty.
HUGE = 1e6
# Lower log densities are stand-ins for −inf, such as −1e300, and their differences overflow.
IMPOSSIBLE = -1e250
# Random starts fill (−2, 2) in the coordinates without bounds, as in Stan.
BOX = 2.0
# Where the density is zero, look again this much farther or nearer, in turn.
NEAR_A_START = (1e-8, 1e-5, 1e-3, 1e-2, 0.03, 0.1, 0.3, 1, 1, 3)
ANYWHERE = (1, 0.3, 3, 1, 0.1, 10, 3, 1e-2, 30, 100, 1e-4, 1e3, 1e4, 1e6)
# The ratio of the largest scale tried at once to the least: of a scatter's radii, of a range that
# begins at zero, and of an axis to its rescaling (a flat one measures as infinitely long).
SCALE_RANGE = 1e3
# No step or scatter multiplies a positive parameter by more than e³, so solvers see nothing wild.
MAX_LOG_STEP = 3.0

# Climbs

# The finite-difference step in standard deviations: wide, to pass over kinks and solver noise.
SPAN = 0.3
# The step for the last stretch of a climb. A wide one leaves the crest of a thin, curved ridge.
FINE_SPAN = 0.03
# An axis whose length is off by less than this is rescaled without being measured again.
NEAR_ENOUGH = 6.0
# A climb that needs more is crawling along a ridge, which the chains can follow themselves.
MAX_ITERATIONS = 150
# BFGS has converged when it predicts a smaller gain: within 0.2 sd of the maximum.
CONVERGED_GAIN = 0.02
# Iterations over which a climb's progress is judged. Beside a wall, a single one means little.
WINDOW = 4
