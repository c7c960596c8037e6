"""The list of chain files, as the plain data that the worker sends to the window."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class FileRow:
    path: Path
    label: str
    chains: int
    length: int  # the draws of each chain, burn-in included
    burn_in: float  # as it was given: a count, or a fraction
    dropped: int  # the draws that this leaves out
    takes_burn_in: bool
    is_growing: bool
    problem: str
    ok: bool | None  # its verdict by itself, once that is known
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class FileList:
    rows: tuple[FileRow, ...]
    chosen: int  # the index of the selected row
    is_pooled: bool  # as the user asked
    pool_problem: str  # why they are shown apart all the same
