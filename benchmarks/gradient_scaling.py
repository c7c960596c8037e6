"""The best acceptance rate and step size of each proposal on N(0, I), against their limits."""

import argparse

import numpy as np

import core

DIMS = (10, 30, 100, 300, 1000, 3000)
SEED = 1


def measure(proposal: str, steps: int) -> None:
    law, scales = core.scaling_law(proposal), []
    print(f"\n{proposal}\n    d   acceptance      σ      ℓ   ESJD      h")
    for dim in DIMS:
        target = core.target("normal", dim, gradient=True)
        # The ESJD is a mean over the accepted steps, so high dimensions need no more of them.
        around = law.scale(dim) * np.geomspace(0.6, 1.35, 12)
        best = core.sweep(target, around, proposal, steps, seed=SEED, progress=False).best
        scales.append(best.scale)
        print(
            f"{dim:5}  {best.acceptance_rate:.3f}±{best.acceptance_error:.3f}  {best.scale:.3f}  "
            f"{best.scale * dim ** float(law.exponent):.3f}  {best.esjd:5.1f}  "
            f"{best.esjd / dim ** float(law.growth):.3f}"
        )
    slope = np.polyfit(np.log(DIMS[2:]), np.log(scales[2:]), 1)[0]
    print(f"limit  {law.rate}, ℓ {law.length}, h {law.speed(law.length):.3f}")
    print(f"from d={DIMS[2]}, σ ∝ d^{slope:.3f}; in the limit {-float(law.exponent):.3f}")


def race() -> None:
    example = core.GRADIENT_EXPERIMENTS["gradient-race"]
    target = core.target(example.target, *example.dims, **example.options)
    methods = {getattr(each, "proposal", each.name): each for each in example.methods}
    print(f"\n{core.compare(target, methods, example.budget, seed=SEED, progress=False)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=20_000, help="at each scale")
    steps = parser.parse_args().steps
    race()
    for proposal in ("langevin", "hamiltonian"):
        measure(proposal, steps)


if __name__ == "__main__":
    main()
