"""The tuning constants of `auto`, each with its reason."""


class Tuning:
    # The search: effort

    # Points in the first wave. A basin that fills 0.5% of the scatter holds one in 98 searches of
    # 100.
    FIRST_WAVE = 800
    # Evaluations after any sign of hidden mass. Weaker signs get a third of it, a plateau twice as
    # much, and no search more than four times: what nested sampling pays for such targets.
    PATIENCE = 18_000
    # So many maxima, however low, make a landscape rugged. Smooth fits often have two or three.
    RUGGED = 5
    # A peak matters if it has this share of the mass: well under the error allowed in a weight.
    MATTERS = 0.03
    # Calls for a check by sampling: of the noise, a symmetry or a valley. An sd is then good to
    # 20%.
    REPEATS = 12

    # The search: modes

    # Two maxima are one mode unless the log target dips by this much between them. Any move crosses
    # it.
    DIP = 0.5
    # Laplace's estimate of a mode's log mass is seldom off by this much.
    NEGLIGIBLE = 12.0
    # As many as q can have components.
    MAX_MODES = 8
    # The labellings of 7 components. Each step of a chain measures its distance to all of them.
    MAX_GROUP = 5040

    # The search: walls and scales

    # A ratio of log densities beyond which one says nothing of the other, as at a penalty.
    HUGE = 1e6
    # Lower log densities are stand-ins for −inf, such as −1e300, and their differences overflow.
    IMPOSSIBLE = -1e250
    # Random starts fill (−2, 2) in the coordinates without bounds, as in Stan.
    BOX = 2.0
    # Where the density is zero, look again this much farther or nearer, in turn.
    NEAR_A_START = (1e-8, 1e-5, 1e-3, 1e-2, 0.03, 0.1, 0.3, 1, 1, 3)
    ANYWHERE = (1, 0.3, 3, 1, 0.1, 10, 3, 1e-2, 30, 100, 1e-4, 1e3, 1e4, 1e6)
    # The ratio of the largest scale tried at once to the least: of a scatter's radii, of a range
    # that begins at zero, and of an axis to its rescaling (a flat one measures as infinitely long).
    SCALE_RANGE = 1e3
    # No step or scatter multiplies a positive parameter by more than e³, so solvers see nothing
    # wild.
    MAX_LOG_STEP = 3.0

    # The search: climbs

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

    # Warm-up

    # Each round adds this share to the warm-up so far.
    GROWTH = 0.6
    # The rounds that a fit or a check looks back on. They hold nine tenths of the steps.
    KEPT_ROUNDS = 5
    # Warm-up goes on until it has cost this share of what a perfect proposal would still save.
    WARMUP_COST_RATIO = 0.6
    # The saving is reckoned for this ESS, so that when to stop has no say in what is learned.
    USUAL_ESS = 1000
    # Or until the IACT, over three rounds, has not fallen below this share of its best.
    PROGRESS = 0.8
    # Calls for each dimension, and for 20 more, after which no fit has been seen to improve.
    MAX_CALLS_PER_DIM = 10_000
    # How often sampling may turn out to have been warm-up.
    MAX_RESTARTS = 4
    # So many steps for each effective draw may mean that coordinates have modes of their own.
    SUSPICIOUS_IACT = 20

    # The proposal

    # The share of a table, or of q in warm-up, that does not come from the draws. It bounds π/q.
    DEFENSIVE_WEIGHT = 0.2
    # Modes that q keeps a Laplace fit for: the labellings of 5 components, if their priors differ.
    MAX_ANCHORED = 120
    # Divided among the components as a floor on their weights, so that no known mode is ever lost.
    MIN_COMPONENT_WEIGHT = 0.04
    # Above this residual sd about a quarter of proposals fail, so try another map or mixture.
    FITS_BADLY = 0.5
    # Effective draws for each dimension, without which a new component would only fit noise.
    DRAWS_TO_SPLIT = 15
    # A fit with residuals this small needs no further round to prove it.
    NEAR_PERFECT = 0.26
    # Above this dimension pairs of coordinates are too many to screen, or to refit a good q for.
    COSTLY_DIM = 200
    # The defensive layer has heavy tails, to keep the importance weights π/q bounded.
    DEFENSIVE_DOF = 3.0
    # The range of its weight, at first so light that a perfect fit loses little to it.
    LAYER_WEIGHTS = (0.025, 0.5)
    # The widths that it may have, for a peak with a wide skirt. The first is the usual one.
    LAYER_WIDTHS = (2.0, 1.4, 3.2, 5.0, 10.0)
    # Slopes and intercepts that put a hinge one standard deviation out on each side.
    HINGES = ((2.0, -2.0), (-2.0, -2.0))
    # Of a table's smoothing, in bins, doubling from almost none.
    BANDWIDTHS = (0.6, 1.2, 2.5, 5, 10, 20)
    # Times a table's width, to reach modes just outside the known ones.
    BROAD = 3.0

    # The audit

    # Calls for each dimension after which a warm-up that is not over may be creeping along a ridge.
    AUDIT_AFTER = 400
    # The end of warm-up is audited again if that has grown so many times longer since.
    AUDIT_AGAIN = 8
    # Probes at each end of a marginal. Their scatter shows a ridge that is 3 widths off, 9 in 10.
    PROBES = 4
    # The share of q that lies beyond the probes: past the draws, but where mass still matters.
    PROBE_TAIL = 5e-4
    # Nats by which log π − log q may stray there, beyond twice its sd among the draws.
    TOLERANCE = 1.0
    # A ridge ends where it holds under this share of the mass in a standard deviation's length.
    LEAST_MASS = 1e-3
    # Mass that q lacks matters if it holds this share of a variance, so 2.5% of an sd.
    LOST_VARIANCE = 0.05

    # The verdict

    # A weight is known when its relative error is this small: a factor of 1.6 is then 4 errors off.
    WEIGHT_ERROR = 0.095
    # Where acceptance in a tail falls to this share of the usual, chains seldom get further.
    STICKY = 0.35
    # A run is nearly there if it needs no more than this many times its length.
    NEARLY_THERE = 4
    # Above this, fits from scratch take most of a run's time, and no walk is quick.
    MANY_DIMS = 30
    # With fewer effective draws than this, a tail or an overlap is not measured at all.
    FEW_DRAWS = 10
    # Enough to know each weight to about 0.01.
    DRAWS_FOR_WEIGHTS = 8000
    # A lighter mode is not reported. An unvisited one needs ten times as much for a warning.
    LIGHT = 0.005
    # A bin with under this fraction of the draws at the lower maximum is too empty to be chance.
    VALLEY = 0.5
    # Beyond any physical quantity, and well short of where a square overflows. And on a log scale.
    FARTHEST, FARTHEST_LOG = 1e80, 400.0
    # Not far short of where a double no longer holds every whole number.
    FARTHEST_INTEGER = 1e14

    # The fit

    # All pairs of features would be too many, so one of a pair is from the few likeliest parents.
    MAX_PARENTS = 4
    # Nats that a new term must gain. There are more products, so the best gains more by chance.
    PENALTY, PRODUCT_PENALTY = 4.0, 7.0
    # A term is dropped below this fraction of its penalty, so that it does not come and go.
    DROP_PENALTY = 0.4
    # Prior sd of each channel's coefficients; nearly flat for the conditional mean.
    PRIOR_SDS = (100.0, 1.5, 0.5, 0.5)
    # From a little heavier than a Cauchy to practically normal.
    MIN_DOF, MAX_DOF = 0.8, 2000.0
    # These bound the time of a fit. The next round goes on from where it stopped.
    MAX_PASSES = 6
    MAX_EXTRA_TERMS = 500
    # In nats. Smaller gains hardly change the acceptance rate.
    MIN_GAIN_PER_POINT = 0.02
    # A roughly geometric grid, from very heavy tails to nearly normal ones.
    RADIAL_DOFS = (1.5, 3, 6, 12, 30, 100, 1000)
    # As factors on the width that gives the draws their median squared length.
    RADIAL_WIDTHS = (0.6, 0.8, 1, 1.25)
    # A point this far below the lowest draw (1/400 of its density) says little about the mass.
    MAX_LOG_TARGET_DROP = 6.0
    # Residuals this small leave nine proposals in ten accepted, and are not worth more terms.
    MIN_RESIDUAL_SD = 0.17
    # Where q is too high a proposal is only wasted, so a heavy-tailed loss discounts it.
    RESIDUAL_DOF = 4.0
    # Third and fourth differences below this are rounding.
    ROUNDING = 1e-5
    # Nats of log density for each standard deviation of the coordinate. Skew alone gives under 1.
    MIN_FUNNEL_SLOPE = 1.2


class GradientTuning:
    # Which moves

    # Up to here the search is always made. A Newton step takes d evaluations and d³ time.
    SEARCHED_DIM = 200
    # Above, it is made if climbs of so many steps, from these multiples of the box, find a rival.
    MAX_SCOUTING, RADII = 60, (1, 3, 3, 10, 10, 10, 30, 30)
    # Up to here q and its audit cost little, and stay beside NUTS.
    FEW_DIMS = 15
    # Evaluations for an effective draw above which NUTS would do better than q.
    POOR_IACT = 12
    # Evaluations before q is judged. It gets five times as many if it is to stay in any case.
    CALLS_FOR_Q = 1000
    # Neither NUTS nor the other moves get less, so that each is still measured and of use.
    LEAST_SHARE = 0.1

    # Warm-up

    # Steps that L-BFGS remembers on its way to the typical set.
    MEMORY = 10
    # Of all chains. A gradient gives d numbers, so a first fit needs few.
    FIRST_DRAWS = 40
    # Fewer would not have met the tails. More have not been seen to improve a map.
    MIN_DRAWS, MAX_DRAWS = 400, 10_000
    # Long trajectories are wasted before there is a map, so the limit grows by one a round.
    FIRST_DEPTH, MAX_DEPTH = 4, 10
    # In sampling a trajectory may be eight times as long as usual.
    SPARE_DEPTH = 4
    # Evaluations for an effective draw with a perfect map.
    LEAST_COST = 7
    # The leapfrog is unstable at 2 on a standard normal.
    MAX_STEP_SIZE = 1.9
    # Divergences halve the rejection rate that is aimed at, up to here.
    MAX_RATE = 0.99
    # Warm-up that has stalled gets this many times less.
    IMPATIENCE = 3
    # Transitions for an effective draw above which sampling goes back to warm-up.
    SLOW_IACT = 8
    # Sampling goes on until each sd is known to this share, or until there are so many draws.
    SD_ERROR, DRAWS_FOR_AN_SD = 0.04, 10_000
    # An sd never settles if the 5% or 95% quantile is so many interquartile ranges from the median.
    HEAVY = 4.0
    # A share of divergent transitions that is too small to move an estimate.
    RARE_DIVERGENCES = 0.001

    # The map

    # Points for the linear part, at least, and numbers in them, at most.
    MIN_ROWS, MAX_NUMBERS = 800, 4_000_000
    # With fewer distinct points the chains were stuck, and only the step size is tuned.
    FEW_POINTS = 8
    # Points for the triangular part: enough to tell a parent from chance, and quick to fit.
    MIN_POINTS, MAX_POINTS = 30, 300
    # A map is made afresh once the points, or its Fisher divergence, have grown so many times.
    OUTGROWN = 1.8
    # A Fisher divergence that leaves nothing to gain.
    GOOD_ENOUGH = 0.5
    # A triangular part costs time and may extrapolate badly, so it must win by this factor.
    MARGIN = 0.8
    # Added to both covariances, in turn, for as long as the fit improves.
    SHRINKAGES = (1.0, 0.03, 1e-4, 1e-8)
    # In many dimensions, a direction is kept if it changes an sd by over a fifth.
    LEAST_LOG_STRETCH = 0.2
    # A loss that is only rounding.
    EXACT = 1e-16
    # Times 1, or the median of a fit with no parents, above which a squared residual counts less.
    ROBUST_SQUARE = 4.0
    # The squared t statistic that a term needs, if its parent is a likely one.
    PENALTY = 8.0
    # Over d: the least fall in the loss for a term, since small misfits of many children add up.
    LEAST_GAIN = 0.1
    # Times that, for a coordinate whose sd varies.
    FUNNEL_PRECISION = 1e-6
    # The share of the loss that a term must remove, if it would extrapolate badly.
    PLAIN_SHARE = 0.25
    # Times the usual evidence, for a term of the base beside a switch, or a lone parent of an sd.
    BASE_PENALTY = 3.0
    # These bound the time of a conditional's fit, and of each leapfrog step.
    MAX_TERMS, POINTS_A_TERM, TERMS_AT_ONCE = 24, 4, 6
    MAX_PASSES, MAX_ITERATIONS, STEP_LENGTHS = 3, 20, (1.0, 0.3, 0.1, 0.03)
    # A new switch starts at the best of these, from data that say nothing to data that say all.
    FIRST_SHARES = (0.03, 0.15, 0.5, 0.85)
    # A fit ends at a step that leaves more than this share of the loss.
    CRAWL = 0.9
    # Of the coefficients of a switch, its pull and its bump.
    PRIOR_SD = 3.0
    # Coordinates that are fitted first only to find common parents, and a pattern for the rest.
    PILOTS = 8
    # Features that are screened in for a coordinate, and common parents that all of them try.
    SHORTLIST, HUBS = 10, 6
    # A common parent has at least one in so many of the commonest one's children.
    HUB_RATIO = 8
    # Its eigenvectors take seconds at this size.
    MAX_HESSIAN_DIM = 2000
    # Added to a coordinate's loss for each link, to put parents before their children.
    COST_OF_A_PARENT, COST_OF_A_SCALE = 0.02, 0.1
