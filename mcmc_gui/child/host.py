"""Holds the jobs and their session inside the child. Each public method is a command."""

from __future__ import annotations

import time
from pathlib import Path

import core
from mcmc_gui.child.messages import Frame, Judgement, Setup

POLL_SECONDS = 0.005


class Host:
    """Has either jobs or the runs that they ended in, never both."""

    def __init__(self) -> None:
        self._title = ""
        self._jobs: dict[str, core.Job] = {}
        self._runs: dict[str, core.Run] = {}
        self._judgements: dict[str, Judgement] = {}

    def start(self, setup: Setup, pace: float | None) -> Frame:
        """Race the methods. If one is refused, what was here before stays."""
        target = core.target(setup.target, **setup.options)
        jobs = {}
        try:
            for method in setup.methods:
                jobs[method.name] = core.start(target, method, workers=1, pace=pace, **setup.plan)
        except Exception:
            for job in jobs.values():
                job.stop()
            raise
        self._begin(f"{setup.target}, d = {setup.options['dim']}")
        self._jobs = jobs
        return self.look(0)

    def pause(self) -> None:
        for job in self._jobs.values():
            job.pause()

    def resume(self) -> None:
        for job in self._jobs.values():
            job.resume()

    def step(self) -> None:
        for job in self._jobs.values():
            job.step(1)

    def pace(self, steps_per_second: float | None) -> None:
        for job in self._jobs.values():
            job.pace(steps_per_second)

    def halt(self, parameter: int) -> Frame:
        """Stop the jobs, and reply once they are at rest."""
        for job in self._jobs.values():
            job.stop()
        while not all(job.done for job in self._jobs.values()):
            time.sleep(POLL_SECONDS)
        return self.look(parameter)

    def conclude(self, parameter: int) -> Frame:
        """Turn jobs at rest into runs and judge them. One that failed costs the others nothing."""
        if self._jobs:
            failures = {}
            for label, job in self._jobs.items():
                try:
                    self._runs[label] = job.wait()
                except Exception as error:
                    failures[label] = Judgement(False, [str(error) or type(error).__name__])
                    if isinstance(error, core.DensityError) and error.run is not None:
                        self._runs[label] = error.run
            self._jobs = {}
            self._judgements = _judge(core.Session(self._runs)) if self._runs else {}
            self._judgements |= failures
        return self.look(parameter)

    def look(self, parameter: int) -> Frame:
        # Asked first, so that a frame at rest holds the last snapshots.
        at_rest = all(job.done for job in self._jobs.values())
        snapshots = {label: job.snapshot(parameter) for label, job in self._jobs.items()}
        for label, run in self._runs.items():
            # The runs in a file need not share a target.
            snapshots[label] = run.snapshot(min(parameter, len(run.names) - 1))
        return Frame(self._title, snapshots, self._judgements, at_rest)

    def open(self, path: Path) -> Frame:
        session = core.load(path)
        judgements = _judge(session)
        self._begin(path.name)
        self._runs, self._judgements = dict(session.runs), judgements
        return self.look(0)

    def save(self, path: Path, overwrite: bool) -> list[Path]:
        core.Session(self._runs).save(path, overwrite=overwrite)
        return [path]

    def export(self, path: Path, overwrite: bool) -> list[Path]:
        return core.Session(self._runs).export(path, overwrite=overwrite)

    def _begin(self, title: str) -> None:
        for job in self._jobs.values():
            job.stop()
        self._title, self._jobs, self._runs, self._judgements = title, {}, {}, {}


def _judge(session: core.Session) -> dict[str, Judgement]:
    return {
        label: Judgement(bool(verdict.ok), list(verdict.reasons))
        for label, verdict in session.verdicts.items()
    }
