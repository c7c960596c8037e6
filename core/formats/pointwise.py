"""A fit's `log_lik` and `y_rep`, which are computed from its record and never stored."""

import numpy as np

from core.arrays import Floats
from core.diagnostics.columns import MODEL_CHECKS
from core.errors import InputError
from core.formats.memory import InsufficientMemoryError, check_memory
from core.results.record import RunRecord

# An export leaves them out above this many draws times rows, which is 400 MB of each.
MAX_EXPORTED = 50_000_000


def fit_checks(record: RunRecord) -> list[str]:
    return [name for name in MODEL_CHECKS if record.target.fit and name not in record.names]


def fit_check_size(record: RunRecord) -> int:
    return record.log_density.size * len(record.target.fit["rows"]) if record.target.fit else 0


def fit_check(record: RunRecord, name: str) -> Floats:
    """As (chain, draw, row). The run's seed fixes `y_rep`."""
    from core.formula.fit import Fit

    try:
        check_memory(fit_check_size(record), copies=1)
    except InsufficientMemoryError:
        raise InputError(
            f"{name} of every draw and row takes {8 * fit_check_size(record) / 1e9:,.1f} GB, which "
            "is more than is free: keep fewer draws"
        ) from None
    seed = np.random.SeedSequence(record.plan["seed"], spawn_key=(2**31,))  # no chain's
    return Fit(record.target.fit or {}).pointwise(name, record.draws, seed)
