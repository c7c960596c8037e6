"""The plain data that crosses between the window and its child."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import core


@dataclass(frozen=True)
class Setup:
    """What to run, already checked."""

    target: str
    options: dict[str, Any]  # the dimension among them
    methods: list[Any]  # settings objects
    plan: dict[str, Any]  # keywords of core.start


@dataclass(frozen=True)
class Judgement:
    """A run's verdict in words."""

    ok: bool
    reasons: list[str]


@dataclass(frozen=True)
class Frame:
    """Every run at one moment, by label."""

    title: str = ""
    snapshots: dict[str, core.Snapshot] = field(default_factory=dict)
    judgements: dict[str, Judgement] = field(default_factory=dict)  # once the runs have ended
    at_rest: bool = True  # no job is still at work


@dataclass(frozen=True)
class Failure:
    """The reply to a command that raised."""

    message: str
    file_exists: bool = False  # so the command may be tried again with leave to overwrite
