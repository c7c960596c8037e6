"""Runs tasks on the target: in this thread, or on joblib's threads, processes or cluster."""

import contextlib
import pickle
import secrets
import threading
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from joblib.parallel import LokyBackend, get_active_backend
from numba.extending import is_jitted

from core.errors import InputError, whole_number
from core.jobs.parcel import Load, packed
from core.jobs.pools import pool_for
from core.jobs.pools.backend import uses_threads
from core.jobs.tasks import Outcome, perform, perform_afar
from core.kernels.native import refresh
from core.targets.guard import Abandoned, Guard
from core.targets.target import Target

MOST_WORKERS = 4096

# A Python density may share a scratch file or a global, so two runs of it take turns.
_turns: WeakKeyDictionary[Target, threading.Lock] = WeakKeyDictionary()


class Workers:
    """Each task is `function(density, *arguments)`. Made in the thread that configured joblib."""

    def __init__(self, target: Target, count: int | None, proposal: Any = None) -> None:
        if count is not None and count != -1:
            count = whole_number("workers", count, most=MOST_WORKERS)
        self.is_compiled = proposal is None and is_compiled(target)
        backend, configured = get_active_backend()
        self.was_chosen = bool(count or configured)
        is_default = isinstance(backend, LokyBackend)
        if self.is_compiled:
            backend, _ = get_active_backend(prefer="threads")
        self.is_threaded = uses_threads(backend)
        is_serial = is_default and not self.is_compiled
        try:
            available = backend.effective_n_jobs(count or configured or (1 if is_serial else -1))
        except TimeoutError:
            raise InputError("the cluster has no workers: start some, and try again") from None
        self.count: int = max(1, count if count and 0 < count < available else available)
        self.is_local = self.count == 1 and (self.is_threaded or is_default)

        refresh(target)
        self._load = Load(target, proposal)
        self._pool = pool_for(backend, self.count)
        self._token, self._shared = secrets.token_hex(8), None
        self._parcel = b"" if self.is_local or self.is_threaded else packed(self._load)
        self._guards: WeakSet[Guard] = WeakSet()
        self._is_abandoned = False

    def are_worth(self, seconds: float) -> bool:
        """Whether so much work is done sooner by handing it out."""
        return not self.is_local and seconds >= self._pool.least_seconds

    def map(
        self,
        function: Callable[..., Any],
        derived: list[str],
        tasks: Sequence[tuple[Any, ...]],
        here: bool = False,
    ) -> list[Outcome]:
        if self._is_abandoned:
            raise Abandoned
        orders = [(self._load, derived, function, task, self._guards) for task in tasks]
        if here:
            turn = _turns.setdefault(self._load.target, threading.Lock())
            with contextlib.nullcontext() if self.is_compiled else turn:
                return [perform(*order) for order in orders]
        if self.is_threaded:
            return self._pool.map(perform, orders)
        if self._shared is None:
            self._shared = self._pool.share(self._parcel)
        sent = [(self._token, self._shared, pickle.dumps((derived, function, t))) for t in tasks]
        outcomes = [pickle.loads(reply) for reply in self._pool.map(perform_afar, sent)]
        for outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome
        return outcomes

    def abandon(self) -> None:
        """End the work in hand: in this process at its next call of the density, else at once."""
        self._is_abandoned = True
        for guard in list(self._guards):
            guard.failure = Abandoned()
        if not self.is_threaded:
            self.close()

    def close(self) -> None:
        self._shared = None
        with contextlib.suppress(Exception):  # a cluster that has gone must not cost the draws
            self._pool.close()


def is_compiled(target: Target) -> bool:
    needs_python = target.priors or target.named or target.kwargs
    return bool(target.family) or (is_jitted(target.function) and not needs_python)
