"""Tempering's reference ρ: the product of the marginals, mixed with the learned proposal."""

import math

from core.arrays import Floats, Words
from core.compiling import outlined
from core.kernels.marginals import Marginals, draw_product, log_product
from core.kernels.mixture import Mixture, Workspace, draw_mixture, log_mixture
from core.kernels.variates import uniform


@outlined
def log_reference(
    marginals: Marginals, mixture: Mixture, share: float, point: Floats, work: Workspace
) -> float:
    """`share` is the learned proposal's."""
    product = log_product(marginals, point)
    if share == 0 or product == -math.inf:
        return product
    product += math.log1p(-share)
    learned = math.log(share) + log_mixture(mixture, point, work)
    return max(product, learned) + math.log1p(math.exp(-abs(product - learned)))


@outlined
def draw_reference(
    random: Words,
    marginals: Marginals,
    mixture: Mixture,
    share: float,
    candidate: Floats,
    work: Workspace,
) -> None:
    if share > 0 and uniform(random) < share:
        draw_mixture(random, mixture, candidate, work)
    else:
        draw_product(random, marginals, candidate)
