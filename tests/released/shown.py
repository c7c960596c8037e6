"""What a session shows through its public names, as plain data. Large arrays are digests."""

import dataclasses
import hashlib

import numpy as np

RUN = "draws log_density warmup_draws names thin seed evaluations acceptance_rate esjd findings"
ROW = "mean sd ess_bulk rhat"


def shown(session):
    studies = session.sweeps | session.replicates
    found = {label: study.as_dict() for label, study in studies.items()}
    for label, run in session.runs.items():
        record, snapshot = run.record, run.snapshot()
        found[label] = {name: getattr(run, name) for name in RUN.split()} | {
            "method": record.method,
            "settings": record.settings,
            "plan": record.plan,
            "ending": record.ending,
            "labels": record.target.labels,
            "history": dataclasses.asdict(snapshot.history),
            "trace": snapshot.parameter.trace.y,
            "candidates": snapshot.proposals.candidates,
            "summary": [[getattr(row, name) for name in ROW.split()] for row in run.summary()],
            "ok": run.verdict.ok,
        }
    return _plain(found)


def _plain(value):
    if isinstance(value, np.ndarray) and value.size > 20:
        return f"{value.shape} {hashlib.sha256(value.tobytes()).hexdigest()[:16]}"
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
