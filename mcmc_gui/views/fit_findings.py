"""Beside a fit's plots: the estimates, whether the model fits, the verdict, and the comparison."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontMetrics, QPalette
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

import core
from mcmc_gui import theme
from mcmc_gui.controls.form import NameComboBox
from mcmc_gui.text import elided, heading, muted_label, plain_label, tooltip
from mcmc_gui.views.findings import verdict_html
from mcmc_gui.views.parameter_table import ABOUT, ParameterModel, RowTable
from mcmc_gui.worker.fit_types import FitTabData, ShownFit
from mcmc_gui.worker.replies import Frame

NO_RIVAL = "none"
LETTERS, MAX_WIDTH, MAX_ROWS = 44, 440, 8
ANOTHER = "Run another formula, and the two are compared. This fit is kept."


class EstimateModel(ParameterModel):
    headings = ("name", "median", "sd", "lower", "upper")  # type: ignore[assignment]
    about = ABOUT | {
        "name": "The Results tab has other intervals, and copies the table for LaTeX.",
        "lower": "The lower end of the interval, which has equal tails.",
        "upper": "The upper end of the interval, which has equal tails.",
    }


class Estimates(RowTable):
    dispensable = ("sd",)

    def __init__(self) -> None:
        self.table = EstimateModel()
        super().__init__(self.table, "estimates")
        self.horizontalHeader().setSectionsClickable(False)
        self.copied.connect(self._copy)

    def draw(self, rows: list[core.TableRow]) -> None:
        if rows is not self.table.rows:
            self.table.show(rows)
            self.measure(rows)
            line = QFontMetrics(QApplication.font()).height() + 4
            self.verticalHeader().setDefaultSectionSize(line)
            self.horizontalHeader().setFixedHeight(line + 2)
            self.setFixedHeight((min(len(rows), MAX_ROWS) + 1) * line + 6)

    def name_at(self, row: int) -> str:
        return self.table.rows[row].name

    def _copy(self) -> None:
        QApplication.clipboard().setText(core.rows_as_text(self.table.rows))


class FitFindings(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self._estimates_heading, self.estimates = heading(), Estimates()
        self.goodness, self.verdict, self.rival_goodness, self.comparison = (
            plain_label(wrap=True) for _ in range(4)
        )
        self.verdict.setTextFormat(Qt.TextFormat.RichText)
        self.rival, self._rival_formula = NameComboBox("compare with"), muted_label()
        self.rival.setToolTip(tooltip("Another fit, whose curve and residuals are drawn too."))
        self.set_priors = QPushButton("Set priors…")
        self._lay_out()

    def draw(self, frame: Frame, data: FitTabData) -> None:
        fit, rival = data.fit, data.rival
        assert fit
        results = fit.results
        self.estimates.draw(results.rows if results else [])
        self._estimates_heading.setText(f"Estimates, with {fit.view.level:.0%} intervals")
        _judge(self.goodness, fit)
        verdict = (frame.verdicts or {}).get(fit.label)
        self.verdict.setText(verdict_html(results, verdict, not fit.goodness))

        others = [label for label in frame.fits if label != fit.label]
        self.rival.set_names([NO_RIVAL, *others], data.rival_label or NO_RIVAL)
        self.rival.setVisible(bool(others))
        say(
            self._rival_formula,
            elided(rival.view.formula, 140) if rival else ANOTHER * (not others),
        )
        _judge(self.rival_goodness, rival)
        say(self.comparison, data.comparison)
        self.set_priors.setVisible(bool(data.needs_priors))

    def _lay_out(self) -> None:
        page, choice = QWidget(), QHBoxLayout()
        choice.addWidget(heading("Compare with"))
        choice.addWidget(self.rival, stretch=1)
        column = QVBoxLayout(page)
        column.setContentsMargins(6, 2, 2, 0)
        column.setSpacing(4)
        sections = (
            (self._estimates_heading, self.estimates),
            (heading("Does the model fit?"), self.goodness),
            (heading("Did the sampling work?"), self.verdict),
        )
        for title, body in sections:
            column.addWidget(title)
            column.addWidget(body)
            column.addSpacing(8)
        column.addLayout(choice)
        for label in (self._rival_formula, self.rival_goodness, self.comparison):
            column.addWidget(label)
        column.addWidget(self.set_priors, alignment=Qt.AlignmentFlag.AlignLeft)
        column.addStretch()
        for label in (self.goodness, self.comparison):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWidget(page)
        page.setAutoFillBackground(False)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(min(LETTERS * self.fontMetrics().horizontalAdvance("n"), MAX_WIDTH))


def set_colour(label: QLabel, colour: str) -> None:
    """A label whose text can be selected draws it in another role than the rest do."""
    palette = QPalette()
    for role in (QPalette.ColorRole.WindowText, QPalette.ColorRole.Text):
        palette.setColor(role, QColor(colour))
    label.setPalette(palette)


def say(label: QLabel, text: str) -> None:
    label.setText(text)
    label.setVisible(bool(text))


def _judge(label: QLabel, fit: ShownFit | None) -> None:
    say(label, "" if fit is None else fit.goodness or "That is tested when the run ends.")
    set_colour(label, theme.scheme.bad if fit and fit.is_misfit else theme.scheme.text)
