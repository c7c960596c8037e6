"""The settings of the next run (the left-hand column) and of the next sweep."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

import core
from mcmc_gui.controls.form import Editor, Form, set_text, text_in
from mcmc_gui.controls.methods_panel import MethodsPanel
from mcmc_gui.controls.side_panel import SidePanel
from mcmc_gui.state.fields import as_text, form_fields
from mcmc_gui.text import heading, muted_label, tooltip
from mcmc_gui.worker.requests import MissingTarget, Setup, SweepRequest, TargetSpec

DIMENSIONS = f"up to {core.MAX_DIM:,}, or {core.MAX_DIM_WITH_GRADIENT:,} with gradient ticked"
GRADIENT = (
    "Use the target's gradient: auto then has NUTS, and the Langevin and Hamiltonian proposals work"
)


class TargetPanel(QWidget):
    """Chooses a built-in target with its dimension and options, or the user's model file."""

    def __init__(self) -> None:
        super().__init__()
        self.choice = QComboBox()
        self.choice.setAccessibleName("target")
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.choice.addItems(list(core.FAMILIES))
        self._own = TargetSpec("")  # the entry after the built-ins, if there is one
        self._about = muted_label()
        # One box for all targets, so that the dimension survives a change of target.
        self.dimension = Form()
        self.dimension.add("dimension", int, f"Number of parameters, {DIMENSIONS}")
        self.dimension.add("gradient", bool, GRADIENT)
        self.options = {name: Form(kind, without={"dim"}) for name, kind in core.FAMILIES.items()}
        self.open, self.edit = QPushButton("Open model…"), QPushButton("Edit")
        self.open.setToolTip(tooltip("A Python file that defines log_density(x) and names."))
        self.edit.setToolTip(tooltip("Open the model in the system's editor."))

        column, row = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        for widget in (self.choice, self._about, self.dimension, *self.options.values()):
            column.addWidget(widget)
        row.addWidget(self.open)
        row.addWidget(self.edit)
        column.addLayout(row)
        self.choice.currentIndexChanged.connect(self._update_visibility)
        self._update_visibility()

    @property
    def model(self) -> Path | None:
        """The model file, if that is what is chosen."""
        return self._own.model if self._is_own else None

    @property
    def _is_own(self) -> bool:
        return self.choice.currentIndex() >= len(core.FAMILIES)

    def fill(self, spec: TargetSpec) -> None:
        if spec.model or isinstance(spec, MissingTarget):
            self._own = spec
            self.choice.removeItem(len(core.FAMILIES))
            self.choice.addItem(spec.title)
            self.choice.setCurrentIndex(len(core.FAMILIES))
        else:
            name = str(spec.source)
            self.choice.setCurrentText(name)
            self.dimension.fill("dimension", spec.options["dim"])
            self.dimension.fill("gradient", spec.has_gradient)
            options = {key: value for key, value in spec.options.items() if key != "gradient"}
            self.options[name].fill_from(core.FAMILIES[name](**options))

    def chosen(self, dim: float | None = None) -> TargetSpec:
        """`dim` overrides the form's. Raises InputError if core refuses a value."""
        if self._is_own and isinstance(self._own, MissingTarget):
            raise core.InputError(f"{self._own.source}: open its model, or choose another target")
        if self._is_own:
            return self._own
        name = self.choice.currentText()
        dim = self.dimension.values()["dimension"] if dim is None else dim
        family = core.FAMILIES[name](dim, **self.options[name].values())  # type: ignore[arg-type]
        if self.dimension.values()["gradient"]:
            return TargetSpec(name, asdict(family) | {"gradient": True})
        if family.dim > core.MAX_DIM:
            raise core.InputError(f"the dimension may be {DIMENSIONS}, not {family.dim:,}")
        return TargetSpec(name, asdict(family))

    def check_suits(self, proposal: object) -> None:
        """Raises InputError. For a model file, core will."""
        needs_one = core.scaling_law(proposal).uses_gradient and not self._is_own
        if needs_one and self.dimension.texts()["gradient"] != as_text(True):
            raise core.InputError(f"the {proposal} proposal needs a gradient: tick it under Target")

    def _update_visibility(self) -> None:
        name = None if self._is_own else self.choice.currentText()
        own = "Your own model file" if self.model else str(self._own.source)
        self._about.setText(core.FAMILIES[name].about if name else own)
        self.dimension.setVisible(not self._is_own)
        self.edit.setVisible(bool(self.model))
        for each, form in self.options.items():
            form.setVisible(each == name and bool(form.editors))


# The plan's other fields are hidden under "More".
COMMON = {"draws", "ess", "max_evaluations"}
MODEL = "model file"


class SetupPanel(SidePanel):
    def __init__(self) -> None:
        super().__init__()
        self.target, self.methods = TargetPanel(), MethodsPanel()
        self.plan = Form(core.Plan, without={f.name for f in form_fields(core.Plan)} - COMMON)
        self.advanced = Form(core.Plan, without=COMMON)
        self.advanced.add("start", list, "The first point: a number for each parameter")
        self.advanced.add("workers", int, "Cores to use. A model takes one unless this says more")
        # The box shows one point to six digits, where a session may have one for each chain.
        self._saved_start: tuple[str, Any] = "", None
        self.more = QToolButton()
        self.more.setText("More")
        self.more.setCheckable(True)
        self.more.setAutoRaise(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.toggled.connect(self._set_expanded)

        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(8, 0, 4, 4)
        column.setSpacing(3)
        sections = {"Target": self.target, "Methods": self.methods, "Stop each run at": self.plan}
        for title, section in sections.items():
            column.addSpacing(6)
            column.addWidget(heading(title))
            column.addWidget(section)
        column.addWidget(self.more)
        column.addWidget(self.advanced)
        column.addStretch()
        self.set_page(page)
        scroll_bar = self.verticalScrollBar().sizeHint().width()
        self.setMinimumWidth(page.minimumSizeHint().width() + scroll_bar)
        self._set_expanded(False)

    def fill(self, setup: Setup) -> None:
        self.target.fill(setup.target)
        if not setup.methods and not setup.plan:  # a session of sweeps has only a target
            return
        self.methods.fill(setup.methods)
        words = {each.name for each in fields(core.Plan)}
        plan = core.Plan(**{word: value for word, value in setup.plan.items() if word in words})
        for form in (self.plan, self.advanced):
            form.fill_from(plan)
        start = setup.plan.get("start")
        if start is not None:
            self.advanced.fill("start", np.atleast_2d(start)[0].tolist())
        self._saved_start = self.advanced.texts()["start"], start
        if plan.seed is not None:  # or nobody would see why each run gives the same draws
            self.more.setChecked(True)

    def chosen(self) -> Setup:
        """Raises InputError, naming the first value that cannot be used."""
        target, methods = self.target.chosen(), self.methods.chosen()
        for method in methods.values():
            self.target.check_suits(getattr(method, "proposal", None))
        plan = self.plan.values() | self.advanced.values()
        if self.advanced.texts()["start"] == self._saved_start[0]:
            plan["start"] = self._saved_start[1]
        others = {word: plan.pop(word) for word in ("start", "workers")}
        core.Plan(**plan)
        return Setup(target, methods, plan | {k: v for k, v in others.items() if v is not None})

    def texts(self) -> dict[str, str]:
        texts = {key: text_in(editor) for key, editor in self._editors().items()}
        return texts | ({MODEL: str(self.target.model)} if self.target.model else {})

    def restore(self, texts: dict[str, str]) -> None:
        for key, editor in self._editors().items():
            if isinstance(texts.get(key), str):
                set_text(editor, texts[key])
        if MODEL in texts:
            self.target.fill(TargetSpec(Path(texts[MODEL])))

    def _editors(self) -> dict[str, Editor]:
        forms = {"plan": self.plan, "more": self.advanced, "target": self.target.dimension}
        forms |= self.target.options | self.methods.forms
        editors = {f"{key}.{n}": e for key, form in forms.items() for n, e in form.editors.items()}
        return {"target": self.target.choice, **self.methods.checkboxes, **editors}

    def _set_expanded(self, is_open: bool) -> None:
        self.more.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
        self.advanced.setVisible(is_open)


class SweepPanel(QWidget):
    """The Scaling tab's controls."""

    def __init__(self) -> None:
        super().__init__()
        self.form = Form(horizontal=True)
        self.form.add("dimensions", list, "Of a built-in target, such as 10, 30, 100")
        self.form.add("starts", list, "Such as 0, 10: points with that value in every coordinate")
        self.form.add("steps", int, "Steps at each scale; chosen if left out")
        self.form.add("proposal", str, "Shape of the step", core.PROPOSALS)
        self.button = QPushButton("Sweep")
        row = QHBoxLayout(self)
        row.setContentsMargins(8, 4, 8, 6)
        self.setBackgroundRole(QPalette.ColorRole.Window)
        self.setAutoFillBackground(True)
        row.addWidget(self.form, stretch=1)
        row.addWidget(self.button, alignment=Qt.AlignmentFlag.AlignBottom)

    def chosen(self, target: TargetPanel, seed: int | None) -> SweepRequest:
        """Raises InputError, naming the first value that cannot be used."""
        values = self.form.values()
        target.check_suits(values["proposal"])
        dimensions = [None] if target.model else values["dimensions"] or [None]
        targets = [target.chosen(dim) for dim in dimensions]
        return SweepRequest(
            targets, values["proposal"], values["steps"], values["starts"] or [], seed
        )
