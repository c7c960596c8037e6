"""The status bar: what is going on, and how far it has come."""

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from mcmc_gui.state.wording import activity, fraction_done
from mcmc_gui.state.workbench import Workbench
from mcmc_gui.text import plain_label


class StatusBar(QStatusBar):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.progress = QProgressBar()
        self.progress.setFixedSize(200, self.fontMetrics().height() + 2)
        self.words = plain_label()
        self.words.setIndent(6)
        self.words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.addWidget(self.words, stretch=1)
        self.addPermanentWidget(self.progress)

    def refresh(self) -> None:
        bench = self._bench
        self.words.setText("  ·  ".join(filter(None, [bench.notice, activity(bench)])))
        self.progress.setVisible(bench.is_busy)
        fraction = fraction_done(bench)
        self.progress.setMaximum(0 if fraction is None else 100)  # 0 shows that it is busy
        self.progress.setValue(int(100 * (fraction or 0)))
