"""Models from lmfit, Cobaya and bilby, converted, beside that library's own sampler.

Run it as `python -m benchmarks.bridges`.
"""

import contextlib
import io
import logging
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bilby
import cobaya
import lmfit
import numpy as np

import core
from benchmarks import table
from core.diagnostics.convergence import convergence

SEEDS = (1, 2, 3, 4, 5)
ESS = 1000
WALKERS, BURN_IN, MORE_STEPS = 32, 200, 100
COBAYA_BURN_IN = 0.1  # of the chain; GetDist's usual 0.3 would cost it more
LIVE_POINTS = 300

calls = [0]  # of the model's own function, whoever makes them


@dataclass
class Answer:
    means: np.ndarray
    sds: np.ndarray
    ess: float  # the least of any parameter
    evidence: tuple[float, float] | None = None
    evaluations: int = 0
    seconds: float = 0


def answer_of(draws: np.ndarray) -> Answer:
    """From (chain, draw, parameter)."""
    return Answer(draws.mean((0, 1)), draws.std((0, 1)), convergence(draws).ess_bulk.min())


class TwoDecays:
    """A fast and a slow exponential under noise of unknown size."""

    title, peer = "lmfit, two decays, d=5", "emcee"
    t = np.linspace(0.1, 10, 200)
    y = 3 * np.exp(-t / 0.5) + 2 * np.exp(-t / 5) + np.random.default_rng(0).normal(0, 0.1, 200)

    def __init__(self) -> None:
        self.params = lmfit.create_params(
            a1={"value": 2, "min": 0, "max": 10},
            t1={"value": 1, "min": 0.05, "max": 2},
            a2={"value": 1, "min": 0, "max": 10},
            t2={"value": 4, "min": 2, "max": 20},
        )

    def residual(self, p: Any) -> np.ndarray:
        calls[0] += 1
        return p["a1"] * np.exp(-self.t / p["t1"]) + p["a2"] * np.exp(-self.t / p["t2"]) - self.y

    def target(self) -> core.Target:
        return core.from_lmfit(self.residual, self.params, weighted=False)

    def bare_call(self) -> Any:
        return self.residual(self.params)

    def by_peer(self, seed: int) -> Answer:
        """From the least-squares fit, until its bulk ESS is first enough."""
        fit = lmfit.minimize(self.residual, self.params)
        fit.params.add("__lnsigma", np.log(fit.residual.std()))
        sampler = lmfit.Minimizer(self.residual, fit.params)
        words = {"nwalkers": WALKERS, "is_weighted": False, "progress": False}
        sampler.emcee(steps=BURN_IN, seed=seed, **words)
        while True:
            chain = sampler.emcee(steps=MORE_STEPS, burn=BURN_IN, reuse_sampler=True, **words).chain
            if (answer := answer_of(chain.swapaxes(0, 1))).ess >= ESS:
                return answer


def ring(x: float, y: float) -> tuple[float, dict[str, float]]:
    calls[0] += 1
    radius = np.hypot(x, y)
    return -0.5 * ((radius - 1) / 0.05) ** 2, {"r": radius}


class Ring:
    """A quarter of a ring, under an external prior that favours its middle."""

    title, peer = "Cobaya, a ring, d=2", "mcmc"

    def __init__(self) -> None:
        coordinate = {"prior": {"min": 0, "max": 2}, "ref": 0.7, "proposal": 0.05}
        self.info = {
            "likelihood": {"ring": {"external": ring, "output_params": ["r"]}},
            "prior": {"diagonal": "lambda x, y: -0.5 * ((x - y) / 0.4)**2"},
            "params": {
                "x": dict(coordinate),
                "y": dict(coordinate),
                "r": {"latex": "r"},
                "theta": {"derived": "lambda x, y: np.arctan2(y, x)", "latex": r"\theta"},
            },
        }

    def target(self) -> core.Target:
        return core.from_cobaya(self.info)

    def bare_call(self) -> Any:
        return ring(0.7, 0.7)

    def by_peer(self, seed: int) -> Answer:
        """One chain, until its default rule stops it, at R − 1 < 0.01."""
        _, sampler = cobaya.run(self.info | {"sampler": {"mcmc": {"seed": seed}}})
        rows = sampler.products()["sample"].data
        steps = np.repeat(rows[self.target().names].to_numpy(), rows["weight"].astype(int), axis=0)
        return answer_of(steps[None, int(COBAYA_BURN_IN * len(steps)) :])


ELL = np.linspace(0.1, 3, 60)


def spectrum(amplitude: float, tilt: float, height: float, place: float, foreground: float) -> Any:
    bump = 1 + height * np.exp(-0.5 * ((ELL - place) / 0.3) ** 2)
    return amplitude * ELL**tilt * bump + foreground * ELL**2


BAND_POWERS = spectrum(2, -0.5, 0.8, 1.2, 0.1) + np.random.default_rng(0).normal(0, 0.1, 60)


def band_powers(log_a: float, tilt: float, height: float, place: float, foreground: float) -> float:
    calls[0] += 1
    residuals = (spectrum(np.exp(log_a), tilt, height, place, foreground) - BAND_POWERS) / 0.1
    return -0.5 * residuals @ residuals


class Spectrum(Ring):
    """A power law with a bump and a foreground, with good guesses for `ref` and `proposal`."""

    title = "Cobaya, a spectrum, d=5"

    def __init__(self) -> None:
        # Cobaya's short form: min, max, the mean and sd of ref, and proposal.
        params = {
            "log_a": [-2, 3, 0.7, 0.02, 0.01],
            "tilt": [-2, 1, -0.5, 0.02, 0.01],
            "height": [0, 3, 0.8, 0.03, 0.02],
            "place": [0.5, 2.5, 1.2, 0.02, 0.01],
            "foreground": [0, 1, 0.1, 0.01, 0.005],
        }
        self.info = {"likelihood": {"band_powers": band_powers}, "params": params}

    def bare_call(self) -> Any:
        return band_powers(0.7, -0.5, 0.8, 1.2, 0.1)


def damped_wave(t: np.ndarray, amplitude: float, tau: float, f: float, phase: float) -> np.ndarray:
    calls[0] += 1
    return amplitude * np.exp(-t / tau) * np.sin(2 * np.pi * f * t + phase)


class Ringdown:
    """A damped sine wave with a periodic phase."""

    title, peer = "bilby, a damped wave, d=4", "dynesty"
    t = np.linspace(0, 4, 100)
    y = damped_wave(t, 2, 1.5, 1.3, 2) + np.random.default_rng(0).normal(0, 0.3, 100)

    def __init__(self) -> None:
        self.likelihood = bilby.likelihood.GaussianLikelihood(self.t, self.y, damped_wave, 0.3)
        self.priors = {
            "amplitude": bilby.prior.Uniform(0, 5, "amplitude"),
            "tau": bilby.prior.LogUniform(0.1, 10, "tau"),
            "f": bilby.prior.Uniform(0.5, 3, "f", unit="Hz"),
            "phase": bilby.prior.Uniform(0, 2 * np.pi, "phase", boundary="periodic"),
        }

    def target(self) -> core.Target:
        return core.from_bilby(self.likelihood, self.priors)

    def bare_call(self) -> Any:
        return self.likelihood.log_likelihood({"amplitude": 2, "tau": 1.5, "f": 1.3, "phase": 2})

    def by_peer(self, seed: int) -> Answer:
        """Until its default dlogz of 0.1, by draws from ellipsoids: far fewer calls than walks."""
        bilby.core.utils.random.seed(seed)
        words = {"nlive": LIVE_POINTS, "sample": "unif", "bound": "multi"}
        quiet = {"save": False, "check_point": False, "check_point_plot": False, "resume": False}
        with tempfile.TemporaryDirectory() as folder:
            result = bilby.run_sampler(
                self.likelihood, dict(self.priors), outdir=folder, **words, **quiet
            )
        points = result.nested_samples[list(self.priors)].to_numpy()
        weights = result.nested_samples["weights"].to_numpy()
        means = np.average(points, axis=0, weights=weights)
        sds = np.sqrt(np.average((points - means) ** 2, axis=0, weights=weights))
        evidence = result.log_evidence, result.log_evidence_err
        return Answer(means, sds, weights.sum() ** 2 / (weights @ weights), evidence)


def by_auto(model: Any, seed: int) -> Answer:
    target = model.target()
    run = core.sample(target, seed=seed, ess=ESS)
    if not run.verdict.ok:
        raise RuntimeError(f"{model.title} is not ok with seed {seed}: {run.verdict.reasons}")
    answer = answer_of(run.draws[:, :, : target.dim])
    answer.evidence = run.log_evidence.value, run.log_evidence.error
    return answer


def counted(work: Callable[..., Answer], *args: Any) -> Answer:
    calls[0], began = 0, time.process_time()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        answer = work(*args)
    answer.evaluations, answer.seconds = calls[0], time.process_time() - began
    return answer


def microseconds(call: Callable[[], Any]) -> float:
    return 1e3 * min(timeit.repeat(call, number=1000, repeat=5, timer=time.process_time))


def compare(model: Any) -> None:
    ours = [counted(by_auto, model, seed) for seed in SEEDS]
    theirs = [counted(model.by_peer, seed) for seed in SEEDS]
    for name, answers in (("auto", ours), (model.peer, theirs)):
        figures = [(a.evaluations, a.ess, ESS * a.evaluations / a.ess, a.seconds) for a in answers]
        evidence = "{:.2f} ± {:.2f}".format(*answers[0].evidence) if theirs[0].evidence else ""
        pairs = list(zip(ours, theirs, strict=True))
        means = max(np.max(np.abs(a.means - b.means) / b.sds) for a, b in pairs)
        sds = max(np.max(np.abs(a.sds / b.sds - 1)) for a, b in pairs)
        title, gap = (model.title, f"{means:.2f} sd, {sds:.0%}") if answers is ours else ("", "")
        table.row(title, name, *np.median(figures, axis=0), evidence, gap)


def overhead(model: Any) -> None:
    """On points that differ, since Cobaya caches its last few."""
    target = model.target()
    centre = target.prior.quantiles(np.full((1, target.dim), 0.4))[0]
    centre = centre if target.start is None else target.start.points[0]
    points = iter(centre * np.linspace(1, 1.01, 5000)[:, None])
    function = target.bound_function()
    table.row(
        model.title, microseconds(model.bare_call), microseconds(lambda: function(next(points)))
    )


def main() -> None:
    warnings.simplefilter("ignore")
    logging.getLogger("bilby").setLevel(logging.ERROR)
    models = [TwoDecays(), Ring(), Spectrum(), Ringdown()]
    core.sample(models[0].target(), seed=0)  # so that loading the compiled loop is not timed
    table.header(
        *("Model", "Sampler", "Evaluations", "Least ESS", "Per 1,000 ESS", "CPU s"),
        *("Log evidence", "Gap in means, sds"),
    )
    for model in models:
        compare(model)
    print()
    table.header("Model", "Its own function, µs", "Through the bridge, µs")
    for model in models:
        overhead(model)


if __name__ == "__main__":
    main()
