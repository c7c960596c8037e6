"""The built-in targets. To add one, write its file and list it here."""

from core.targets.builtin.curved import Banana, Funnel, Rosenbrock
from core.targets.builtin.elliptical import Correlated, IllConditioned, Normal, StudentT
from core.targets.builtin.family import MAX_DIM, MAX_DIM_WITH_GRADIENT, Family
from core.targets.builtin.multimodal import Carpet, SeparatedModes
from core.targets.builtin.products import Beta, Gamma, Hypercube

__all__ = ["FAMILIES", "MAX_DIM", "MAX_DIM_WITH_GRADIENT", "Family"]

FAMILIES: dict[str, type[Family]] = {
    family.name: family
    for family in (
        Normal,
        Correlated,
        IllConditioned,
        StudentT,
        Gamma,
        Beta,
        Hypercube,
        Banana,
        Rosenbrock,
        Funnel,
        Carpet,
        SeparatedModes,
    )
}
