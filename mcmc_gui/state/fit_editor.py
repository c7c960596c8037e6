"""The fit that the user is setting up, and how it follows the selected run."""

from dataclasses import replace
from typing import Any

from mcmc_gui.state.app_model import AppModel
from mcmc_gui.worker.fit_types import Draft, FitOptions, FitSpec, StoredFit
from mcmc_gui.worker.requests import Tab


class FitEditor:
    def __init__(self, app_model: AppModel) -> None:
        self.app_model = app_model
        self._followed: StoredFit | None = None

    @property
    def options(self) -> FitOptions:
        return self.app_model.selection.options.get(Tab.FIT, FitOptions())

    @property
    def spec(self) -> FitSpec | None:
        return self.options.spec

    @property
    def draft(self) -> Draft | None:
        """The worker's latest, which may lag behind `spec`, but is never of another table."""
        draft, spec = self.app_model.frame.draft, self.spec
        return draft if draft and spec and draft.spec.data == spec.data else None

    @property
    def selected(self) -> StoredFit | None:
        frame = self.app_model.frame
        return frame.fits.get(frame.selection.run)

    @property
    def shows_run(self) -> bool:
        """Whether the panel says just what the selected run fitted."""
        draft, selected = self.draft, self.selected
        if selected and selected.spec == self.spec:
            return True
        return draft is not None and self.app_model.frame.selection.run in draft.same_as

    def set_spec(self, spec: FitSpec) -> None:
        self.app_model.set_options(Tab.FIT, replace(self.options, spec=spec))

    def change(self, **changes: Any) -> None:
        if self.spec:
            self.set_spec(replace(self.spec, **changes))

    def set_rival(self, label: str | None) -> None:
        self.app_model.set_options(Tab.FIT, replace(self.options, rival=label))

    def revert(self) -> None:
        if self.selected:
            self.set_spec(self.selected.spec)

    def follow_selection(self) -> None:
        """When another fit is selected, as on opening a session, the panel takes its settings."""
        selected, followed = self.selected, self._followed
        if selected is not None and selected != followed:
            self._followed = selected
            self.revert()
