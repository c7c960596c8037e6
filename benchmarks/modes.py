"""The weights of several modes, and the evidence, over five seeds."""

import numpy as np

import core
from benchmarks import cases, models, multimodal

SEEDS = range(5)
EVIDENCE_TARGETS = [
    ("normal", 30),
    ("correlated", 30),
    ("ill-conditioned", 20),
    ("student-t", 10),
    ("gamma", 30),
    ("hypercube", 10),
    ("banana", 8),
    ("funnel", 10),
    ("mixture", 10),
    ("carpet", 10),
]
CONSTANT = 123.0


def weights() -> None:
    print("| target | method | median evaluations | most | ok | worst error of a weight |")
    print("| --- | --- |" + " ---: |" * 4)
    turned, labels = multimodal.turned_mixture, multimodal.labels()
    carpets = [multimodal.carpet(50, spacing) for spacing in (5, 15)]
    for each in [*([carpet] * len(SEEDS) for carpet in carpets), map(turned, SEEDS), [labels] * 5]:
        each = list(each)
        for method in ("auto", "tempering"):
            runs = [core.sample(c.target, method, seed=s) for s, c in zip(SEEDS, each, strict=True)]
            counts = [run.evaluations for run in runs]
            worst = max(case.error(run.flat) for case, run in zip(each, runs, strict=True))
            print(
                f"| {each[0].name} | {method} | {np.median(counts):,.0f} | {max(counts):,} "
                f"| {sum(run.verdict.ok for run in runs)}/{len(runs)} | {worst:.3f} |",
                flush=True,
            )


def evidence() -> None:
    def lifted(target: core.Target) -> core.Target:
        ranges = zip(target.parameters.lower, target.parameters.upper, strict=True)
        bounds = dict(zip(target.names, ranges, strict=True))
        return core.Target(lambda x: target.function(x) + CONSTANT, target.names, bounds=bounds)

    known = [(lifted(cases.builtin(*each).target), CONSTANT) for each in EVIDENCE_TARGETS]
    known.append((models.case("conjugate").target, models.model("conjugate").log_evidence))
    errors, scores = [], []
    for target, truth in known:
        for seed in SEEDS:
            estimate = core.sample(target, "tempering", seed=seed).log_evidence
            errors.append(estimate.error)
            scores.append((estimate.value - truth) / estimate.error)
    print(
        f"\nEvidence in {len(scores)} runs: largest reported error {max(errors):.3f}, "
        f"largest |z| {np.abs(scores).max():.1f}, rms z {np.sqrt(np.mean(np.square(scores))):.2f}."
    )


def main() -> None:
    weights()
    evidence()


if __name__ == "__main__":
    main()
