"""With named=True: a point, or rows of points, as a dict by parameter name."""

from collections.abc import Callable
from typing import Any

import numpy as np

from core.arrays import Floats
from core.targets.parameters import Parameters


def point_by_name(parameters: Parameters) -> Callable[[Floats], dict[str, Any]]:
    """A point as a dict of floats, ints and arrays. An array is of ints if all its elements are."""
    layout = parameters.layout
    if not (layout.arrays or parameters.is_whole.any()):
        return lambda x: dict(zip(layout.columns, x.tolist(), strict=True))
    places = {name: layout.places[name] for name in layout.shapes}
    whole = [name for name in places if parameters.is_whole[places[name]].all()]
    keys = {name: where if where.shape else int(where) for name, where in places.items()}

    def by_name(x: Floats) -> dict[str, Any]:
        found = {name: x.item(k) if isinstance(k, int) else x[k] for name, k in keys.items()}
        for name in whole:
            value = found[name]
            found[name] = int(value) if isinstance(value, float) else value.astype(np.int64)
        return found

    return by_name


def columns_by_name(parameters: Parameters, rows: Any) -> dict[str, Any]:
    """`rows` may also be one point, and an array of JAX's."""
    places, is_whole = parameters.layout.places, parameters.is_whole
    kinds = {
        name: int if is_whole[places[name]].all() else float for name in parameters.layout.shapes
    }
    return {name: rows[..., places[name]].astype(kind) for name, kind in kinds.items()}
