"""A row of the table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any


@dataclass(frozen=True)
class Feature:
    title: str
    size: int
    unit: str
    make: Callable[[int], Any]  # the input of a given size, which is not timed
    work: Callable[[Any], object]

    @contextmanager
    def prepared(self, size: int) -> Iterator[Callable[[], object]]:
        yield partial(self.work, self.make(size))
