"""The draws of a job, a run or another program's chains, in one form."""

from dataclasses import dataclass

from core.api.chains import Chains
from core.api.run import Job, Run
from core.arrays import Floats


@dataclass(frozen=True)
class Glimpse:
    """Arrays are (chain, draw, parameter), and are shared with the source."""

    names: list[str]
    draws: Floats  # in warm-up, its latter half; of weighted samples, resampled
    thin: int
    recent: Floats  # every one of the last steps

    def stride(self, most: int) -> int:
        """Taking one draw in so many leaves at most `most` a chain."""
        return max(1, -(-self.draws.shape[1] // most))


def glimpse(source: Job | Run | Chains) -> Glimpse:
    if isinstance(source, Chains) and source.weights is not None:
        draws = source.resampled
        return Glimpse(source.names, draws, 1, recent=draws[:, :0])
    if isinstance(source, Chains):
        return Glimpse(source.names, source.draws, 1, source.draws)
    if isinstance(source, Run):
        recent = source.record.trace["recent"]
        return Glimpse(source.names, source.draws, source.thin, recent[:, :, :-1])
    moment = source.moment
    store, recent = moment.tracks.best_store(), moment.tracks.recent
    return Glimpse(moment.names, store.values[:, :, :-1], store.thin, recent[:, :, :-1])
