"""Runs tasks on the target: in this thread, or on joblib's threads, processes or cluster."""

import contextlib
import os
import pickle
import secrets
import socket
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import cloudpickle
import joblib
import numpy as np
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import LokyBackend, get_active_backend
from numba.extending import is_jitted

from core.errors import DensityError, InputError, whole_number
from core.kernels.density import Density
from core.targets.guard import Abandoned, Guard
from core.targets.quiet import collected_warnings
from core.targets.target import Target

# A Python density may share a scratch file or a global, so two runs of it take turns.
_turns: WeakKeyDictionary[Any, threading.Lock] = WeakKeyDictionary()
# In a worker: the last few targets that it was sent.
_unpacked = threading.local()
KEPT_TARGETS = 4


@dataclass
class Outcome:
    result: Any
    warnings: dict[str, str]
    arithmetic_error: str | None
    worker: tuple[str, int, int]
    seconds: float


class Workers:
    """Each task is `function(density, *arguments)`. Made in the thread that configured joblib."""

    def __init__(self, target: Target, count: int | None, proposal: Any = None) -> None:
        if count is not None and count != -1:
            count = whole_number("workers", count, most=4096)
        self.was_chosen = count is not None
        self.is_compiled = proposal is None and is_compiled(target)
        prefer = "threads" if self.is_compiled else "processes"
        self._backend, configured = get_active_backend(prefer=prefer)
        is_default = isinstance(self._backend, LokyBackend)
        self._jobs = count or configured or (1 if is_default else -1)
        self.count: int = self._backend.effective_n_jobs(self._jobs)
        self.is_threaded = bool(getattr(self._backend, "supports_sharedmem", False))
        self.is_local = self.count == 1 and (count == 1 or self.is_threaded or is_default)

        self._load = (target, proposal)
        self._token, self._parcel = secrets.token_hex(8), None
        if not (self.is_local or self.is_threaded):
            self._parcel = np.frombuffer(_pickled(self._load), dtype=np.uint8)
        self._served: set[Any] = set()
        self._guards: WeakSet[Guard] = WeakSet()
        self._must_send = True
        self._pool: Any = None
        self._stack = contextlib.ExitStack()

    def map(
        self,
        function: Callable[..., Any],
        derived: list[str],
        tasks: Sequence[tuple[Any, ...]],
        here: bool = False,
    ) -> list[Outcome]:
        """`here` says that the work is too little to be worth handing out."""
        if here or self.is_local:
            turn = _turns.setdefault(self._load[0], threading.Lock())
            with contextlib.nullcontext() if self.is_compiled else turn:
                return [_perform(self._load, derived, function, t, self._guards) for t in tasks]
        if self._pool is None:
            pool = joblib.Parallel(self._jobs, self._backend, batch_size=1, pre_dispatch="all")
            self._pool = self._stack.enter_context(pool)
        if self.is_threaded:
            return self._pool((_perform, (self._load, derived, function, t), {}) for t in tasks)
        try:
            return self._send(function, derived, tasks)
        except TerminatedWorkerError as error:
            message = "a worker process died: the density crashed it, or it ran out of memory"
            raise DensityError(message) from error

    def _send(
        self, function: Callable[..., Any], derived: list[str], tasks: Sequence[tuple[Any, ...]]
    ) -> list[Outcome]:
        """The target goes along only while some worker may lack it."""
        # As bytes, so that joblib does not turn the chains' arrays into read-only maps.
        packed = [pickle.dumps((derived, function, task), protocol=5) for task in tasks]
        outcomes: dict[int, Outcome] = {}
        while waiting := [index for index in range(len(tasks)) if index not in outcomes]:
            parcel = self._parcel if self._must_send else None
            calls = ((_perform_afar, (self._token, parcel, packed[i]), {}) for i in waiting)
            replies = dict(zip(waiting, self._pool(calls), strict=True))
            outcomes |= {index: reply for index, reply in replies.items() if reply}
            self._served |= {outcome.worker for outcome in outcomes.values()}
            is_served = len(self._served) >= min(self.count, len(tasks))
            self._must_send = not (is_served and all(replies.values()))
        return [outcomes[index] for index in range(len(tasks))]

    def abandon(self) -> None:
        """Make the task in this process end at its next call of the density."""
        for guard in list(self._guards):
            guard.failure = Abandoned()

    def close(self) -> None:
        self._stack.close()
        self._pool = None


def is_compiled(target: Target) -> bool:
    needs_python = target.priors or target.named or target.kwargs
    return bool(target.family) or (is_jitted(target.function) and not needs_python)


def _pickled(load: Any) -> bytes:
    try:
        return cloudpickle.dumps(load)
    except Exception as error:
        raise InputError(
            f"the density cannot be sent to workers ({error}): put it in a model file, "
            "which each worker loads for itself, or use workers=1"
        ) from None


def _perform(
    load: tuple[Target, Any],
    derived: list[str],
    function: Callable[..., Any],
    task: tuple,
    guards: WeakSet[Guard] | None = None,
) -> Outcome:
    target, proposal = load
    density = Density(target, derived, proposal)
    if guards is not None:
        guards.add(density.guard)
    home = target.model_file.at_home() if target.model_file and not density.is_native else None
    with home or contextlib.nullcontext(), collected_warnings() as warnings:
        began = time.perf_counter()
        result = function(density, *task)
        seconds = time.perf_counter() - began
    worker = socket.gethostname(), os.getpid(), threading.get_ident()
    return Outcome(result, warnings, density.guard.arithmetic_error, worker, seconds)


def _perform_afar(token: str, parcel: Any, packed: bytes) -> Outcome | None:
    """None if this worker has not been sent the target."""
    loads = vars(_unpacked)
    if token not in loads:
        if parcel is None:
            return None
        loads[token] = pickle.loads(parcel)
        for old in list(loads)[:-KEPT_TARGETS]:
            del loads[old]
    return _perform(loads[token], *pickle.loads(packed))
