"""A run's columns, as the arrays and integers that its model declared."""

import numpy as np

from core.diagnostics.columns import Columns
from core.results.record import RunRecord
from core.targets.elements import element_names


def columns_of(record: RunRecord) -> Columns:
    """An array that is wholly fixed is left out, as a fixed scalar is."""
    target, names, arrays = record.target, set(record.names), {}
    for name, shape in target.shapes.items():
        elements = element_names(name, shape)
        if name not in names and not names.isdisjoint(elements):
            arrays[name] = np.array(elements, dtype=object).reshape(shape)
    return Columns(record.names, arrays, target.fixed, set(target.integers), set(target.free))
