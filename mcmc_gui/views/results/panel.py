"""The right-hand column: the comparison, the verdicts and the parameters."""

from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QSizePolicy, QVBoxLayout, QWidget

import core
from mcmc_gui.state.fields import parse
from mcmc_gui.state.workbench import Workbench
from mcmc_gui.text import heading, plain_label, shortened, tooltip
from mcmc_gui.views.results.comparison import Comparison
from mcmc_gui.views.results.parameters import Parameters
from mcmc_gui.views.results.verdicts import Verdicts

BURN_IN = "Draws to drop from the start of each chain: a count, or a share such as 0.1."


class Results(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.title, self.whose = heading(), heading()
        self.comparison, self.verdicts, self.parameters = Comparison(), Verdicts(), Parameters()
        self.burn_in = QLineEdit()
        self.burn_in.setPlaceholderText("none")
        self.burn_in.setAccessibleName("burn-in")
        self._trimming = QWidget()
        self._trimming.setToolTip(tooltip(BURN_IN))
        row = QHBoxLayout(self._trimming)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(plain_label("Burn-in"))
        row.addWidget(self.burn_in)

        column = QVBoxLayout(self)
        column.setContentsMargins(4, 8, 6, 0)
        column.setSpacing(4)
        for label in (self.title, self.whose):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for widget in (self.title, self.comparison, self._trimming, heading("Verdict")):
            column.addWidget(widget)
        column.addWidget(self.verdicts, stretch=1)
        column.addWidget(self.whose)
        column.addWidget(self.parameters, stretch=1)

        self.parameters.chosen.connect(lambda name: bench.attend(parameter=name))
        self.comparison.horizontalHeader().sectionClicked.connect(self._choose)
        self.comparison.cellClicked.connect(lambda row, column: self._choose(column))
        self.burn_in.returnPressed.connect(self._trim)

    def refresh(self) -> None:
        bench, frame = self._bench, self._bench.frame
        self.title.setText(shortened(frame.title, 40) or "Comparison")
        whose = f" of {shortened(frame.focus.run)}" if len(frame.runs) > 1 else ""
        self.whose.setText(f"Parameters{whose}")
        self.comparison.setVisible(bool(frame.snapshots) or not frame.runs)
        self._trimming.setVisible(bool(bench.chain_files))
        if not bench.chain_files:
            self.burn_in.clear()
        self.comparison.draw(frame)
        self.verdicts.draw(frame)
        # The user's choice shows at once, before the child has answered it.
        run = frame.runs.get(frame.focus.run)
        is_offered = run is not None and bench.focus.parameter in run.names
        self.parameters.draw(frame, (bench.focus if is_offered else frame.focus).parameter)

    def _choose(self, column: int) -> None:
        self._bench.attend(run=self.comparison.labels[column])

    def _trim(self) -> None:
        try:
            burn_in = parse("burn-in", int, self.burn_in.text()) or 0
        except core.InputError as error:
            self._bench.problem = str(error)
        else:
            self._bench.open_chains(self._bench.chain_files, burn_in)
