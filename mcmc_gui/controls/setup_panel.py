"""The left-hand column: everything that the next Run will use."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QToolButton, QVBoxLayout, QWidget

import core
from mcmc_gui.child.orders import Recipe, Setup
from mcmc_gui.controls.form import Editor, Form, set_text, text_in
from mcmc_gui.controls.methods_panel import MethodsPanel
from mcmc_gui.controls.target_panel import TargetPanel
from mcmc_gui.state.fields import form_fields
from mcmc_gui.text import heading

# The rest of a plan is folded away.
COMMON = {"draws", "ess", "max_evaluations"}
MODEL = "model file"


class SetupPanel(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.target, self.methods = TargetPanel(), MethodsPanel()
        self.plan = Form(core.Plan, without={f.name for f in form_fields(core.Plan)} - COMMON)
        self.rest = Form(core.Plan, without=COMMON)
        self.rest.add("start", list, "The first point: a number for each parameter")
        self.rest.add("workers", int, "Cores to use. A model takes one unless this says more")
        self.more = QToolButton()
        self.more.setText("More")
        self.more.setCheckable(True)
        self.more.setAutoRaise(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.toggled.connect(self._unfold)

        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(8, 0, 4, 4)
        column.setSpacing(3)
        sections = {"Target": self.target, "Methods": self.methods, "Stop each run at": self.plan}
        for words, section in sections.items():
            column.addSpacing(6)
            column.addWidget(heading(words))
            column.addWidget(section)
        column.addWidget(self.more)
        column.addWidget(self.rest)
        column.addStretch()
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll_bar = self.verticalScrollBar().sizeHint().width()
        self.setMinimumWidth(page.minimumSizeHint().width() + scroll_bar)
        self._unfold(False)

    def fill(self, setup: Setup) -> None:
        self.target.fill(setup.target)
        self.methods.fill(list(setup.methods.values()))
        for form in (self.plan, self.rest):
            form.take(core.Plan(**setup.plan))

    def chosen(self) -> Setup:
        """Raises InputError, naming the first value that cannot be used."""
        target, methods = self.target.chosen(), self.methods.chosen()
        plan = self.plan.values() | self.rest.values()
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
            self.target.fill(Recipe(Path(texts[MODEL])))

    def _editors(self) -> dict[str, Editor]:
        forms = {"plan": self.plan, "more": self.rest, "target": self.target.dimension}
        forms |= self.target.options | self.methods.forms
        editors = {f"{key}.{n}": e for key, form in forms.items() for n, e in form.editors.items()}
        return {"target": self.target.choice, **self.methods.ticks, **editors}

    def _unfold(self, is_open: bool) -> None:
        self.more.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
        self.rest.setVisible(is_open)
