"""A run's record as the subject of a figure."""

from core.figures.subject import Subject
from core.methods.settings import TARGET_RATE
from core.results.record import RunRecord


def subject_of(record: RunRecord) -> Subject:
    return Subject(
        draws=record.draws,
        names=record.names,
        labels=record.target.labels,
        thin=record.thin,
        warmup_draws=record.warmup_draws if record.steps else None,
        warmup_thin=record.warmup_thin,
        history=record.history,
        warmup_steps=record.warmup_steps,
        target_rate=record.settings.get("target_rate", TARGET_RATE),
        title=f"{record.target.title}: {record.method}",
    )
