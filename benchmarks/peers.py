"""The gradient-free peers, each given the best start that it can use."""

import logging
from collections.abc import Callable

import cobaya.model
import cobaya.sampler
import emcee
import nautilus
import numpy as np
import pints

from benchmarks.race import ESS, Course, Peer, Sample, Stretches, lengths
from benchmarks.trial import SEED

# Far under nautilus's default of 2,000, which takes many times the evaluations.
LIVE_POINTS = 150
BOX_DEVIATIONS = 10


def walkers(
    course: Course, density: Callable[[np.ndarray], float], move: emcee.moves.Move
) -> tuple[emcee.EnsembleSampler, emcee.State]:
    count = max(32, 3 * course.dim)
    sampler = emcee.EnsembleSampler(count, course.dim, density, moves=move)
    random = np.random.RandomState(SEED).get_state()
    return sampler, emcee.State(course.starts(count), random_state=random)


def run_emcee(course: Course) -> Stretches:
    """Without the snooker move of its documentation, which makes the spreads too small."""
    sampler, state = walkers(course, course.log_density, emcee.moves.DEMove())
    for length in lengths(100):
        state = sampler.run_mcmc(state, length - sampler.iteration, skip_initial_state_check=True)
        yield lambda: Sample(sampler.get_chain().swapaxes(0, 1))


def run_pints(course: Course) -> Stretches:
    """Its default method, by ask and tell, which spares it the controller's logging."""
    np.random.seed(SEED)  # noqa: NPY002  (PINTS has no generator of its own)
    covariance = np.cov(course.answer.T) * 2.38**2 / course.dim
    sampler = pints.HaarioBardenetACMC(course.starts(1)[0], covariance)
    chain: list[np.ndarray] = []
    for length in lengths(3000):
        while len(chain) < length:
            # The controller, too, begins to adapt after 200 steps.
            sampler.set_initial_phase(len(chain) < 200)
            chain.append(sampler.tell(course.log_density(sampler.ask()))[0])
        yield lambda: Sample(np.array([chain]))


def run_cobaya(course: Course) -> Stretches:
    names = [f"x{index}" for index in range(course.dim)]

    def likelihood(**values: float) -> float:
        return course.log_density(np.array([values[name] for name in names]))

    ranges = zip(names, *course.box(100), course.starts(1)[0], strict=True)
    model = cobaya.model.get_model(
        {
            "likelihood": {"case": {"external": likelihood, "input_params": names}},
            "params": {n: {"prior": [low, high], "ref": x} for n, low, high, x in ranges},
            "debug": logging.ERROR,
        }
    )
    options = {"covmat": np.cov(course.answer.T), "covmat_params": names, "seed": SEED}
    endless = {"Rminus1_stop": 0, "max_tries": 1e9}
    sampler = cobaya.sampler.get_sampler({"mcmc": options | endless}, model)

    def gather() -> Sample:
        rows = sampler.collection.data[: len(sampler.collection)]
        return Sample(np.repeat(rows[names].to_numpy(), rows["weight"].astype(int), axis=0)[None])

    for accepted in lengths(1000):
        sampler.max_samples = accepted
        sampler.run()
        yield gather


def run_nautilus(course: Course) -> Stretches:
    low, high = course.box(BOX_DEVIATIONS)
    sampler = nautilus.Sampler(
        lambda unit: low + unit * (high - low),
        course.log_density,
        n_dim=course.dim,
        n_live=LIVE_POINTS,
        seed=SEED,
    )

    def gather() -> Sample:
        if not is_done:
            return Sample(np.empty((1, 0, course.dim)), ess=0)
        points, log_weights, _ = sampler.posterior()
        draws = np.random.default_rng(SEED).choice(points, 100 * ESS, p=np.exp(log_weights))
        return Sample(draws[None], ess=sampler.n_eff)

    while True:
        is_done = sampler.run(n_eff=ESS, timeout=0.5)
        yield gather


PEERS: dict[str, Peer] = {
    "emcee": run_emcee,
    "PINTS": run_pints,
    "Cobaya": run_cobaya,
    "nautilus": run_nautilus,
}
