"""The left-hand column: everything that the next Run will use."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QVBoxLayout, QWidget

import core
from mcmc_gui.child.messages import Setup
from mcmc_gui.controls.form import Form
from mcmc_gui.controls.methods_panel import MethodsPanel
from mcmc_gui.controls.target_panel import TargetPanel
from mcmc_gui.text import plain_label


class SetupPanel(QScrollArea):
    """Starts out as the classic comparison."""

    def __init__(self) -> None:
        super().__init__()
        self.target = TargetPanel(core.CLASSIC.target, core.CLASSIC.dim)
        self.methods = MethodsPanel(core.CLASSIC.methods)
        self.plan = Form(core.Plan(ess=None, max_evaluations=core.CLASSIC.evaluations))

        page = QWidget()
        column = QVBoxLayout(page)
        column.setSpacing(4)
        sections = {"Target": self.target, "Methods": self.methods, "Each run": self.plan}
        for heading, section in sections.items():
            column.addWidget(plain_label(heading, role="heading"))
            column.addWidget(section)
            column.addSpacing(8)
        column.addStretch()
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll_bar = self.verticalScrollBar().sizeHint().width()
        self.setMinimumWidth(page.minimumSizeHint().width() + scroll_bar)

    def chosen(self) -> Setup:
        """Raises InputError, naming the first value that cannot be used."""
        name, options = self.target.chosen()
        methods = self.methods.chosen()
        plan = self.plan.values()
        core.Plan(**plan)
        return Setup(name, options, methods, plan)
