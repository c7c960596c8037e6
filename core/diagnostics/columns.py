"""How the columns of draws make up arrays, and which of them are integers."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from core.arrays import Floats
from core.diagnostics.draws import is_whole
from core.errors import InputError, one_of

# Derived arrays of these names serve model checking, and have these groups in ArviZ.
MODEL_CHECKS = {"log_lik": "log_likelihood", "y_rep": "posterior_predictive"}
ELEMENT = re.compile(r"(.+)\[(\d{1,9}(?:,\d{1,9})*)\]")
# No figure can be read with more panels than this.
MAX_PLOTTED = 100


@dataclass(frozen=True)
class Columns:
    names: Sequence[str]
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)  # of their elements' names
    fixed: Mapping[str, float] = field(default_factory=dict)  # elements that have no column
    integers: Collection[str] = ()  # sampled as such
    sampled: Collection[str] = ()  # the rest are derived, or of unknown origin

    @classmethod
    def inferred(cls, names: Sequence[str]) -> "Columns":
        """From another program's names, such as `z[0,1]`. Indices may count from 0 or 1."""
        found: dict[str, dict[tuple[int, ...], str]] = defaultdict(dict)
        taken = set(names)
        for match in filter(None, map(ELEMENT.fullmatch, names)):
            found[match[1]][tuple(map(int, match[2].split(",")))] = match[0]
        arrays = {}
        for stem, elements in found.items():
            if stem in taken or len(set(map(len, elements))) > 1:
                continue
            indices = np.array(list(elements))
            indices -= min(indices.min(), 1)
            shape = indices.max(axis=0) + 1
            if shape.prod(dtype=float) <= 2 * len(elements):  # unlike rate[1990], rate[2020]
                arrays[stem] = np.full(shape, "", dtype=object)
                arrays[stem][tuple(indices.T)] = list(elements.values())
        return cls(names, arrays)

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def members(self) -> dict[str, list[str]]:
        """The names of each array's columns."""
        arrays = self.arrays.items()
        return {name: [each for each in all_.flat if each in self.places] for name, all_ in arrays}

    @cached_property
    def model_checks(self) -> list[str]:
        found = [name for name in MODEL_CHECKS if name in self.arrays]
        return [name for name in found if self.members[name][0] not in self.sampled]

    @cached_property
    def pointwise(self) -> set[str]:
        """The columns of `model_checks`."""
        return {element for name in self.model_checks for element in self.members[name]}

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and (name in self.places or name in self.arrays)

    def elements(self, name: str) -> np.ndarray:
        """The names of an array's elements in its shape, or a column's name in the shape ()."""
        if name not in self:
            stems = {each: stem for stem, members in self.members.items() for each in members}
            wholes = [stems.get(each, each) for each in self.names]
            is_element = "[" in str(name)
            one_of("parameter", name, dict.fromkeys(self.names if is_element else wholes))
        return self.arrays.get(name, np.array(name, dtype=object))

    def values(self, table: Floats, name: str) -> np.ndarray:
        """A copy from (..., column) as (..., *shape), with fixed elements. Integers are int64."""
        elements = self.elements(name)
        places = np.array([self.places.get(each, -1) for each in elements.flat])
        values = table.take(places, axis=-1)
        values[..., places < 0] = [self.fixed.get(e, np.nan) for e in elements.ravel()[places < 0]]
        if set(self.members.get(name, [name])) <= set(self.integers) and is_whole(values):
            values = values.astype(np.int64)
        return values.reshape(*table.shape[:-1], *elements.shape)

    def is_integer(self, name: str, values: Floats) -> bool:
        """Whether it was sampled as one or, failing that knowledge, varies over whole numbers."""
        if name in self.sampled:
            return name in self.integers
        return values.size > 0 and is_whole(values) and bool(np.ptp(values) > 0)

    def expanded(self, wanted: Iterable[str] | None) -> list[str] | None:
        """Parameters to plot, with each array's columns in its place."""
        if wanted is None:
            return None
        names = []
        for name in [wanted] if isinstance(wanted, str) else wanted:
            self.elements(name)
            members = self.members.get(name, [name])
            if len(members) > MAX_PLOTTED:
                raise InputError(
                    f"{name} has {len(members):,} elements, too many for one figure: "
                    f"name some, as in {members[:2]}"
                )
            names += members
        return names

    def by_column(self, reference: Any) -> Any:
        """A dict of values or of draws, with each array's columns in its place."""
        if not isinstance(reference, Mapping):
            return reference
        found = {}
        for name in [name for name in self.arrays if reference.get(name) is not None]:
            elements, given = self.arrays[name], np.array(reference[name], dtype=object)
            if given.shape[-elements.ndim :] != elements.shape:
                raise InputError(
                    f"reference gives {name} the shape {given.shape}, not {elements.shape}"
                )
            for index, element in np.ndenumerate(elements):
                if element in self.places:
                    found[element] = given[(..., *index)].tolist()
        return found | {name: each for name, each in reference.items() if name not in self.arrays}
