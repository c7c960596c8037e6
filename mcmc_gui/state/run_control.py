"""Control of the runs in progress: their pace, pausing, steering and stopping."""

import time
from functools import partial

from mcmc_gui.state.speed import Speed
from mcmc_gui.state.worker_client import RESTORED, UNRESPONSIVE_SECONDS, WorkerClient
from mcmc_gui.worker.handler import MANUAL_WALK, RequestHandler
from mcmc_gui.worker.replies import Stage

STARTING, STEERING = "Starting…", "Steering…"


class RunControl(WorkerClient):
    def __init__(self) -> None:
        super().__init__()
        self.speed = Speed()
        self._stopped_at: float | None = None
        self._sent_limit: float | None = None
        self._steering: tuple[float, dict[str, float]] | None = None

    def poll(self) -> None:
        super().poll()
        if self._stopped_at is not None:
            self._enforce_stop(self._stopped_at)
        if self._steering and not self.task:
            self._steer(*self._steering)
        if self.live and not self.task:
            self._update_pace()

    @property
    def stage(self) -> Stage:
        return self.frame.stage

    @property
    def live(self) -> bool:
        return self.stage in (Stage.RUNNING, Stage.PAUSED)

    @property
    def is_steering(self) -> bool:
        return self._steering is not None or self.task == STEERING

    @property
    def stoppable(self) -> bool:
        is_slow = self.task == STARTING or self.is_unresponsive
        is_active = (self.live or bool(self.frame.study)) and self.task in ("", STEERING)
        return not self.is_writing and (is_slow or is_active)

    def steer(self, scale: float, point: dict[str, float]) -> None:
        """Queue a manual walk. During a drag, `poll` sends only the latest to the worker."""
        self._steering = scale, point

    def pause(self) -> None:
        self.send(RequestHandler.pause)

    def resume(self) -> None:
        self.send(RequestHandler.resume)

    def step(self) -> None:
        self.send(RequestHandler.step)

    def stop(self) -> None:
        self._steering = None
        if self.task == STARTING or self.is_unresponsive:
            self._force_stop()
        else:
            self._stopped_at = time.monotonic()
            self.send(RequestHandler.stop)

    def _initial_pace(self, steps: int) -> float | None:
        self.speed.steps, self.speed.is_steering = steps, False
        self._sent_limit, self._stopped_at = self.speed.limit, None
        return self._sent_limit

    def _update_pace(self) -> None:
        # One run that is still searching for its start must not hold the others back.
        active = [each.steps for each in self.frame.active_statuses if each.steps]
        self.speed.steps = max(self.speed.steps, min(active, default=0))
        if self.speed.limit != self._sent_limit:
            self._sent_limit = self.speed.limit
            self.send(partial(RequestHandler.pace, steps_per_second=self._sent_limit))

    def _steer(self, scale: float, point: dict[str, float]) -> None:
        self._steering, self._stopped_at, self.speed.is_steering = None, None, True
        selection, pace = self.frame.selection, self.speed.limit
        self.select(run=MANUAL_WALK)
        walk = partial(RequestHandler.steer, selection=selection, scale=scale, point=point)
        self.run_task(STEERING, partial(walk, pace=pace))

    def _enforce_stop(self, stopped_at: float) -> None:
        is_late = self.frame.study and time.monotonic() > stopped_at + UNRESPONSIVE_SECONDS
        if not (self.live or self.stage is Stage.STOPPING or self.frame.study):
            self._stopped_at = None
        elif self.model and (is_late or self.is_unresponsive):
            self._force_stop()

    def _force_stop(self) -> None:
        self._stopped_at = None
        if self.task:
            self.restart("Stopped while the model was loading." if self.model else "")
        else:
            self.restart(f"The model did not answer, so its process was ended. {RESTORED}")
