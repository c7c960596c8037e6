"""The tuning constants of `auto`, each with its reason."""


class Tuning:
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
