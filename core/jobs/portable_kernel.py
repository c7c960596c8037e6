"""A kernel as the named fields of the session format, and back."""

from collections.abc import Sequence

import numpy as np

from core.jobs.config import Config
from core.kernels.constraints import keep_bounds
from core.kernels.integer_tables import stored_tables
from core.kernels.moves import MOVE_NAMES
from core.kernels.state import Dynamics, Kernel
from core.kernels.symmetry import Symmetry
from core.proposal.marginals import Marginals
from core.proposal.mixture import Mixture
from core.proposal.sparse_map import SparseMap
from core.proposal.transport import Maps
from core.results.record import Plain
from core.shapes import PROPOSALS

TRANSFORMS = ("identity", "log above", "log below", "logit")


def plain_kernel(kernel: Kernel) -> Plain:
    constraints, mixture = kernel.constraints, kernel.mixture
    return {
        "constraints": {
            key: getattr(constraints, key) for key in ("lower", "upper", "origins", "periods")
        }
        | {"transforms": [TRANSFORMS[code] for code in constraints.kinds]}
        | {"tables": constraints.tables._asdict() if len(constraints.tables.firsts) else None},
        "betas": kernel.betas,
        "bridge_offsets": kernel.bridge_offsets,
        "probabilities": by_name(kernel.probabilities, MOVE_NAMES),
        "target_rates": dict(zip(MOVE_NAMES, kernel.target_rates.tolist(), strict=True)),
        "max_scales": dict(zip(MOVE_NAMES, kernel.max_scales.tolist(), strict=True)),
        "walk_factors": kernel.factors,
        "walk_shape": PROPOSALS[kernel.shape],
        "marginals": kernel.marginals._asdict(),
        "maps": mixture.maps._asdict(),
        "mixture": {key: array for key, array in mixture._asdict().items() if key != "maps"},
        "reference_weight": kernel.reference_weight,
        "symmetry": kernel.symmetry._asdict(),
        "fixed_rungs": kernel.fixed_rungs,
        "fixed_reference": kernel.fixed_reference._asdict(),
        "dynamics": kernel.dynamics
        and {"map": kernel.dynamics.sparse_map._asdict(), "max_depth": kernel.dynamics.max_depth},
    }


def stored_kernel(plain: Plain, config: Config) -> Kernel:
    if unknown := [k for k, v in plain["probabilities"].items() if k not in MOVE_NAMES and v.any()]:
        raise ValueError(f"it uses the unknown move {unknown[0]!r}")
    ranges = dict(plain["constraints"])
    kinds = np.array([TRANSFORMS.index(name) for name in ranges.pop("transforms")], dtype=np.int64)
    ranges["tables"] = stored_tables(ranges["tables"], config.target.parameters.integer)
    return Kernel(
        constraints=keep_bounds(config.target.parameters)._replace(kinds=kinds, **ranges),
        betas=plain["betas"],
        bridge_offsets=plain["bridge_offsets"],
        probabilities=as_table(plain["probabilities"], MOVE_NAMES, absent=0),
        target_rates=as_table(plain["target_rates"], MOVE_NAMES, absent=0),
        max_scales=as_table(plain["max_scales"], MOVE_NAMES, absent=1),
        factors=plain["walk_factors"],
        shape=PROPOSALS.index(plain["walk_shape"]),
        marginals=Marginals(**plain["marginals"]),
        mixture=Mixture(Maps(**plain["maps"]), **plain["mixture"]),
        reference_weight=float(plain["reference_weight"]),
        symmetry=Symmetry(**plain["symmetry"]),
        fixed_rungs=plain["fixed_rungs"],
        fixed_reference=Marginals(**plain["fixed_reference"]),
        dynamics=plain["dynamics"]
        and Dynamics(SparseMap(**plain["dynamics"]["map"]), plain["dynamics"]["max_depth"]),
    )


def by_name(table: np.ndarray, names: Sequence[str]) -> Plain:
    return dict(zip(names, np.moveaxis(table, -1, 0), strict=True))


def as_table(columns: Plain, names: Sequence[str], absent: float = np.nan) -> np.ndarray:
    """The inverse of `by_name`. A move that the file does not know gets `absent`."""
    found = np.broadcast_arrays(*(columns.get(name, float(absent)) for name in names))
    return np.ascontiguousarray(np.stack(found, axis=-1))
