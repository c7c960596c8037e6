"""A finished or partial study, and what can be done with it."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from core.formats.exports import export_session
from core.formats.exports.studies import as_plain
from core.formats.session.file import write_session
from core.results.studies import ReplicatesRecord, StudyRecord, SweepRecord, study_table
from core.targets.model_file import users_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _StudyResult:
    _kind: ClassVar[type]
    _label: ClassVar[str]

    @classmethod
    def of(cls, record: StudyRecord) -> Self:
        return cls(**vars(record))

    @property
    def record(self) -> StudyRecord:
        return self._kind(**vars(self))

    def as_dict(self) -> dict[str, Any]:
        """Plain data that is valid JSON: a number that is not finite becomes None."""
        return as_plain(self.record)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        write_session(users_path(path), {self._label: self.record}, overwrite)

    def export(self, path: str | os.PathLike[str], overwrite: bool = False) -> list[Path]:
        """Write the table as `.csv`, everything as `.json`, or an `.html` report."""
        return export_session(users_path(path), {self._label: self.record}, overwrite)

    def __repr__(self) -> str:
        return repr(study_table(self.record))

    def _repr_html_(self) -> str:
        return study_table(self.record)._repr_html_()


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Sweep(_StudyResult, SweepRecord):
    """`scales`, with their `acceptance_rates`, `esjd` and `iact`, and the `best` point."""

    _kind, _label = SweepRecord, "sweep"

    def plot(self, *others: "Sweep") -> "Figure":
        """ESJD and IACT against the acceptance rate, with any other sweeps laid over them."""
        from core.figures.studies import sweep_figure

        return sweep_figure([self, *others])


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Replicates(_StudyResult, ReplicatesRecord):
    """The chains' `means`, with their `observed_variance` and `predicted_variance`."""

    _kind, _label = ReplicatesRecord, "replicates"

    def plot(self, parameters: Sequence[str] | None = None) -> "Figure":
        """Histograms of the means, under the normal that is predicted for them."""
        from core.figures.studies import replicates_figure

        return replicates_figure(self, parameters)
