"""What to ask the loop to write down, and how that joins a run's tracks."""

import numpy as np

from core.kernels.output import Beat, Output, Request
from core.kernels.state import FOLLOWED
from core.results.store import DrawStore
from core.results.tracks import RECENT_PROPOSALS, Tracks, mark_steps


def request_for(tracks: Tracks, store: DrawStore, steps: int, trail: Beat) -> Request:
    first, last = np.searchsorted(mark_steps(), [tracks.steps, tracks.steps + steps], "right")
    return Request(
        first_step=tracks.steps,
        steps=steps,
        draw=Beat(store.thin, store.steps % store.thin),
        trail=trail,
        marks=mark_steps()[first:last],
        recent=tracks.recent_steps,
        proposed=min(RECENT_PROPOSALS, tracks.recent_steps),
    )


def tracked(tracks: Tracks, output: Output, steps: int, is_kept: bool, most: int) -> Tracks:
    store = tracks.kept if is_kept else tracks.warmup
    store = store.extended(output.draws, output.block_means, steps, most)
    recent = output.recent
    if older := tracks.recent_steps - recent.shape[1]:
        recent = np.concatenate([tracks.recent[:, -older:], recent], axis=1)
    replicas = output.replicas[0]
    if replicas.shape[1] == tracks.replicas.shape[1]:
        replicas = np.concatenate([tracks.replicas, replicas])[-RECENT_PROPOSALS:]
    proposed = output.proposed[0, :, : tracks.proposed.shape[1]]
    marks = output.marks.sum(axis=0)
    marks[:, FOLLOWED] = np.exp(np.log(output.marks[:, :, FOLLOWED]).mean(axis=0))
    return Tracks(
        warmup=tracks.warmup if is_kept else store,
        kept=store if is_kept else tracks.kept,
        recent=recent,
        proposed=np.concatenate([tracks.proposed, proposed])[-RECENT_PROPOSALS:],
        replicas=replicas,
        marks=np.concatenate([tracks.marks, marks]),
    )
