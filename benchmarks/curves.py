"""Curves of the kinds in NIST's nonlinear regression set, from a table and a formula alone.

`python -m benchmarks.curves [held-out | misfit] [SEED]`. The data are generated. The reference is
SciPy's least squares started at the truth, and the F distribution of the draws.
"""

import sys
import time
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats

import core
from benchmarks import table
from core.formula.expression import evaluate
from core.formula.parser import parse_formula

lin, geo = np.linspace, np.geomspace


class Curve(NamedTuple):
    right: str
    truth: list[float]  # in the order written
    x: np.ndarray
    noise: float

    def at(self, theta):
        node = parse_formula(f"y ~ {self.right}", ["x", "y"])[1]
        with np.errstate(all="ignore"):
            return evaluate(node, {"x": self.x} | dict(zip(node.parameters, theta, strict=True)))

    def data(self, seed):
        noise = np.random.default_rng(seed).normal(0, self.noise, len(self.x))
        return {"x": self.x, "y": self.at(np.array(self.truth, dtype=float)) + noise}


def _uneven(low, high, count):
    return np.sort(np.random.default_rng(0).uniform(low, high, count))


# fmt: off
CURVES = {
    "saturation": Curve("a*(1-exp(-b*x))", [239, 5.5e-4], lin(78, 760, 14), 0.1),
    "decay over a line": Curve("exp(-a*x)/(b+c*x)", [0.19, 6.1e-3, 0.0105], lin(0.5, 6, 214), 3.4),
    "three decays": Curve("a*exp(-b*x)+c*exp(-d*x)+f*exp(-g*x)", [0.095, 1, 0.86, 3, 1.56, 5],
                          lin(0, 1.15, 24), 3e-6),
    "decays on a floor": Curve("a+b*exp(-x*c)+d*exp(-x*f)",
                               [0.375, 1.94, 0.0129, -1.46, 0.0221], lin(0, 320, 33), 1.4e-3),
    "blended peaks": Curve("a*exp(-b*x)+c*exp(-(x-d)^2/f^2)+g*exp(-(x-h)^2/k^2)",
                           [99, 0.011, 101, 112, 23, 74, 148, 20], lin(1, 250, 250), 2.3),
    "narrow peak": Curve("(a/b)*exp(-0.5*((x-c)/b)^2)", [1.55, 4.09, 451.5],
                         lin(400, 500, 35), 7e-3),
    "logistic": Curve("a/(1+exp(b-c*x))", [72.5, 2.62, 0.067], lin(9, 79, 9), 1.2),
    "Richards": Curve("a/(1+exp(b-c*x))^(1/d)", [700, 5.28, 0.76, 1.28], lin(1, 15, 15), 10),
    "quadratic ratio": Curve("(a+b*x+c*x^2)/(1+d*x+f*x^2)", [1.67, -0.139, 2.6e-3, -1.7e-3, 2.2e-5],
                             lin(10, 371, 151), 0.16),
    "cubic ratio": Curve("(a+b*x+c*x^2+d*x^3)/(1+f*x+g*x^2+h*x^3)",
                         [1288, 1491, 583, 75.4, 0.966, 0.398, 0.0497], lin(-3, 2.2, 37), 5),
    "thermistor": Curve("a*exp(b/(x+c))", [5.6e-3, 6181, 345], lin(50, 125, 16), 2.6),
    "three cycles": Curve(
        "a+b*cos(2*pi*x/12)+c*sin(2*pi*x/12)+d*cos(2*pi*x/p)+f*sin(2*pi*x/p)"
        "+g*cos(2*pi*x/q)+h*sin(2*pi*x/q)",
        [10.5, 3.08, 0.53, -1.62, 44.3, 0.53, 0.21, 26.9, 1.5], lin(1, 168, 168), 1.5),
    "power": Curve("a*(b+x)^(-1/c)", [-2523, 46.7, 0.932], lin(7.4, 12.3, 154), 2e-4),
    "ring-down in ns": Curve("a*exp(-x/tau)*sin(2*pi*f*x+p)+c", [2e-6, 4e-8, 2.3e8, 1, 1e-7],
                             lin(0, 1e-7, 300), 1e-7),
}
HELD_OUT = {
    "Hill in nM": Curve("a+(b-a)/(1+(k/x)^h)", [5, 95, 3e-8, 1.4], geo(1e-10, 1e-5, 24), 3),
    "Lorentzian in GHz": Curve("c+a*w^2/((x-m)^2+w^2)", [1, -0.3, 4e6, 2.87e9],
                               lin(2.8e9, 2.95e9, 400), 0.02),
    "three lines": Curve(
        "c+a1*exp(-(x-m1)^2/(2*s1^2))+a2*exp(-(x-m2)^2/(2*s2^2))+a3*exp(-(x-m3)^2/(2*s3^2))",
        [20, 80, 5120, 4, 30, 5410, 6, 55, 5432, 5], lin(5000, 5600, 900), 3),
    "uneven sine": Curve("a*sin(2*pi*(x-t0)/p)+c", [12, 1, 3.52, -4], _uneven(0, 400, 60), 3),
    "beats": Curve("a*cos(w*x+p)+b*cos(v*x+q)", [1, 7.1, 0.4, 0.6, 7.9, -2], lin(0, 30, 400), 0.3),
    "Gompertz": Curve("a*exp(-b*exp(-c*x))", [3e8, 9, 0.21], lin(0, 36, 25), 6e6),
    "stretched decay": Curve("a*exp(-(x/tau)^b)+c", [1, 2e-3, 0.6, 0.05], geo(1e-6, 1, 60), 0.01),
    "absorption": Curve("a*(exp(-k*x)-exp(-r*x))", [11, 0.09, 1.5], geo(0.25, 24, 14), 0.2),
    "Arrhenius": Curve("a*exp(-b/(8.314*x))", [4e9, 6.2e4], lin(290, 350, 13), 0.01),
    "resonance": Curve("a/sqrt((w^2-x^2)^2+(g*x)^2)", [5e4, 310, 14], lin(100, 500, 90), 0.2),
    "hinge": Curve("a+b*x+c*max(x-k,0)", [3, 0.02, 0.3, 1987], lin(1950, 2020, 71), 0.5),
    "arctangent": Curve("a-b*x-atan(c/(x-d))/pi", [0.2, -6.2e-6, 1204, -181],
                        lin(-4870, -460, 25), 5e-3),
}
# fmt: on


def least_squares(curve, y):
    """The least sum of squares near the truth."""
    scale = np.abs(curve.truth)
    found = optimize.least_squares(
        lambda u: (curve.at(u * scale) - y) / curve.noise, np.sign(curve.truth), method="lm"
    )
    return 2 * found.cost * curve.noise**2


def is_right(curve, y, run, least):
    """Under flat priors, the draws' excess sum of squares follows an F distribution."""
    count, dof = len(curve.truth), len(y) - len(curve.truth)
    sums = np.sum((curve.at(run.flat[:, :count].T[:, :, None]) - y) ** 2, axis=1)
    best = min(least, sums.min())
    ratio = np.median(sums - best) / count / (best / dof) / stats.f(count, dof).median()
    return 2 / 3 < ratio < 3 / 2


def fit_all(curves, seed):
    table.header(
        "Curve", "Optimum", "ok", "ok and wrong", "Fits", "Evaluations", "Search s", "CPU s"
    )
    core.sample(lambda x: -x @ x, dim=2, seed=1, progress=False)  # loads the compiled code
    for name, curve in curves.items():
        data, began = curve.data(seed), time.process_time()
        target = core.from_formula(f"y ~ {curve.right}", data)
        searched = time.process_time() - began
        run = core.sample(target, seed=seed, progress=False)
        is_ok, seconds, y = run.verdict.ok, time.process_time() - began, data["y"]
        theta = np.array([each.estimate for each in core.fit_parameters(target)[:-1]])
        least = least_squares(curve, y)
        is_reached = np.sum((curve.at(theta) - y) ** 2) < least * (1 + 1e-4)
        is_wrong = is_ok and not (is_reached and is_right(curve, y, run, least))
        marks = (is_reached, is_ok, is_wrong, core.goodness_of_fit(run).ok)
        table.row(name, *("yes" if m else "no" for m in marks), run.evaluations, searched, seconds)


def misfit_rates(count):
    """At the optimum of a parabola, for true models and for faults."""
    rng = np.random.default_rng(0)
    cases = {
        "true, unknown noise": (lambda m: m + rng.normal(size=len(m)), {}),
        "true, known errors": (lambda m: m + rng.normal(size=len(m)), {"error": 1}),
        "true, counts": (lambda m: rng.poisson(m), {"family": "poisson"}),
        "a wave of 1.5 sd": (lambda m: m + 1.5 * np.sin(m) + rng.normal(size=len(m)), {}),
        "errors 1.5 times too small": (lambda m: m + rng.normal(0, 1.5, len(m)), {"error": 1}),
    }
    table.header("Told that it does not fit", "15 rows", "200 rows")
    for name, (draw, words) in cases.items():
        rates = []
        for x in (lin(0, 1, 15), lin(0, 1, 200)):
            tables = ({"x": x, "y": draw(5 + 10 * x + 10 * x**2)} for _ in range(count))
            fits = (core.from_formula("y ~ a + b*x + c*x^2", each, **words) for each in tables)
            rates.append(f"{sum(not core.goodness_of_fit(each).ok for each in fits)} of {count}")
        table.row(name, *rates)


def main():
    numbers = [int(word) for word in sys.argv[1:] if word.isdigit()]
    if "misfit" in sys.argv:
        misfit_rates(*numbers or [200])
    else:
        fit_all(HELD_OUT if "held-out" in sys.argv else CURVES, *numbers or [1])


if __name__ == "__main__":
    main()
