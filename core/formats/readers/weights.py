"""Weighted text keeps a repeated draw once, with the number of steps that it lasted."""

import numpy as np

from core.arrays import Floats
from core.formats.readers.contents import Chain, UnreadableError
from core.formats.room import check_room


def expanded(table: Floats) -> Chain:
    """The chain of a table whose first column holds the weights."""
    weights = table[:, 0]
    is_count = np.isfinite(weights) & (weights >= 0) & (weights == np.round(weights))
    if not is_count.all():
        raise UnreadableError(
            f"the weight {weights[~is_count][0]:g} is not a count of steps. Importance-weighted "
            "and nested samples are no Markov chain, so R-hat and ESS do not apply"
        )
    check_room(weights.sum() * table.shape[1], copies=1)
    return Chain(table, np.repeat(np.arange(len(table)), weights.astype(np.int64)))
