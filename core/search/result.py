"""What the search for modes hands to a method."""

from dataclasses import dataclass, field

from core.kernels.constraints import Constraints
from core.kernels.symmetry import Symmetry, no_symmetry
from core.search.bfgs import Laplace


@dataclass(frozen=True)
class SearchReport:
    """Becomes `findings["search"]`."""

    evaluations: int = 0
    peaks: int = 1  # distinct local maxima seen, lesser ones too; all labellings count as one
    unseen_mass: float = 0.0  # an estimate of the share that may lie in peaks not seen
    # Why it stopped before it had settled: "peaks" if it kept finding new ones, "plateau" if it
    # met equal values and nothing above them. With integers also "values" that it did not search,
    # "labellings" too many to list, or a mode that is "isolated". With a gradient, too many
    # "dimensions" to weigh its peaks. Empty if it settled.
    unsettled: str = ""
    is_product: bool = False  # the peaks are combinations of the modes of several coordinates


@dataclass(frozen=True)
class SearchResult:
    constraints: Constraints
    # Heaviest first. With a symmetry, one of each orbit: the one in the symmetry's cell.
    modes: list[Laplace]
    symmetry: Symmetry = field(default_factory=no_symmetry)
    noise_sd: float = 0.0  # of the log density at the first mode
    report: SearchReport = SearchReport()
