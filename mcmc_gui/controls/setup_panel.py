"""The settings of the next run (the left-hand column) and of the next sweep."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QPushButton,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

import core
from mcmc_gui import theme
from mcmc_gui.controls.form import Editor, Form, set_text, text_in
from mcmc_gui.state.fields import form_fields
from mcmc_gui.text import heading, muted_label, tooltip
from mcmc_gui.worker.requests import Setup, SweepRequest, TargetSpec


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
        self._model: Path | None = None
        self._about = muted_label()
        # One box for all targets, so that the dimension survives a change of target.
        self.dimension = Form()
        self.dimension.add("dimension", int, f"Number of parameters, up to {core.MAX_DIM:,}")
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
        return self._model if self.choice.currentIndex() >= len(core.FAMILIES) else None

    def fill(self, spec: TargetSpec) -> None:
        if spec.model:
            self._model = spec.model
            self.choice.removeItem(len(core.FAMILIES))
            self.choice.addItem(spec.model.name)
            self.choice.setCurrentIndex(len(core.FAMILIES))
        else:
            name = str(spec.source)
            self.choice.setCurrentText(name)
            self.dimension.fill("dimension", spec.options["dim"])
            self.options[name].fill_from(core.FAMILIES[name](**spec.options))

    def chosen(self, dim: float | None = None) -> TargetSpec:
        """`dim` overrides the form's. Raises InputError if core refuses a value."""
        if self.model:
            return TargetSpec(self.model)
        name = self.choice.currentText()
        dim = self.dimension.values()["dimension"] if dim is None else dim
        family = core.FAMILIES[name](dim, **self.options[name].values())  # type: ignore[arg-type]
        return TargetSpec(name, asdict(family))

    def _update_visibility(self) -> None:
        name = None if self.model else self.choice.currentText()
        self._about.setText(core.FAMILIES[name].about if name else "Your own model file")
        self.dimension.setVisible(not self.model)
        self.edit.setVisible(bool(self.model))
        for each, form in self.options.items():
            form.setVisible(each == name and bool(form.editors))


INDENT = 18


class MethodsPanel(QWidget):
    """Chooses the methods to compare, and their settings."""

    def __init__(self) -> None:
        super().__init__()
        self.checkboxes: dict[str, QCheckBox] = {}
        self.forms: dict[str, Form] = {}
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        for name, method in core.METHODS.items():
            checkbox = self.checkboxes[name] = QCheckBox(name)
            checkbox.setToolTip(tooltip(method.about))
            checkbox.setIcon(theme.swatch(theme.colour_of(name)))
            form = self.forms[name] = Form(method)
            form.fill_from(method.for_comparison())
            form.setContentsMargins(INDENT, 0, 0, 4)
            column.addWidget(checkbox)
            column.addWidget(form)
            form.setVisible(checkbox.isChecked())
            checkbox.toggled.connect(form.setVisible)

    def fill(self, methods: Sequence[core.Method]) -> None:
        """A method that is there twice shows its first settings."""
        given = {settings.name: settings for settings in reversed(methods)}
        for name, checkbox in self.checkboxes.items():
            checkbox.setChecked(name in given)
            self.forms[name].fill_from(given.get(name) or core.METHODS[name].for_comparison())

    def chosen(self) -> dict[str, core.Method]:
        """The settings of the ticked methods. Raises InputError if core refuses any."""
        methods = {}
        for name, checkbox in self.checkboxes.items():
            if checkbox.isChecked():
                try:
                    methods[name] = core.METHODS[name](**self.forms[name].values())
                except core.InputError as error:
                    raise core.InputError(f"{name}: {error}") from error
        if not methods:
            raise core.InputError("tick at least one method")
        return methods


# The plan's other fields are hidden under "More".
COMMON = {"draws", "ess", "max_evaluations"}
MODEL = "model file"


class SetupPanel(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.target, self.methods = TargetPanel(), MethodsPanel()
        self.plan = Form(core.Plan, without={f.name for f in form_fields(core.Plan)} - COMMON)
        self.advanced = Form(core.Plan, without=COMMON)
        self.advanced.add("start", list, "The first point: a number for each parameter")
        self.advanced.add("workers", int, "Cores to use. A model takes one unless this says more")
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
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll_bar = self.verticalScrollBar().sizeHint().width()
        self.setMinimumWidth(page.minimumSizeHint().width() + scroll_bar)
        self._set_expanded(False)

    def fill(self, setup: Setup) -> None:
        self.target.fill(setup.target)
        self.methods.fill(list(setup.methods.values()))
        for form in (self.plan, self.advanced):
            form.fill_from(core.Plan(**setup.plan))

    def chosen(self) -> Setup:
        """Raises InputError, naming the first value that cannot be used."""
        target, methods = self.target.chosen(), self.methods.chosen()
        plan = self.plan.values() | self.advanced.values()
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
        dimensions = [None] if target.model else values["dimensions"] or [None]
        targets = [target.chosen(dim) for dim in dimensions]
        return SweepRequest(
            targets, values["proposal"], values["steps"], values["starts"] or [], seed
        )
