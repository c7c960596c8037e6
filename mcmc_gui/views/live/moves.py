"""Which moves a method that mixes several has found to pay."""

from __future__ import annotations

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

import core
from mcmc_gui import theme
from mcmc_gui.text import tooltip

ABOUT = (
    "This method mixes several kinds of move, and gives most of its steps to those that carry "
    "the slowest parameter furthest for each evaluation."
)
BLOCKS = 10  # in the bar of a move that has all the steps


class MoveMix(QLabel):
    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setWordWrap(True)
        self.setToolTip(tooltip(ABOUT))

    def draw(self, snapshots: dict[str, core.Snapshot]) -> None:
        mixers = {label: shot for label, shot in snapshots.items() if shot.findings.get("moves")}
        self.setVisible(bool(mixers))
        self.setText("<br>".join(_line(*each) for each in mixers.items()))


def _line(label: str, snapshot: core.Snapshot) -> str:
    colour = theme.colour_of(snapshot.method)
    moves = sorted(snapshot.findings["moves"].items(), key=lambda move: -move[1]["share"])
    entries = (
        f'<nobr><span style="color:{colour}">{"▮" * max(1, round(BLOCKS * move["share"]))}</span> '
        f"{escape(name)} {move['share']:.0%}{_accepted(move['acceptance_rate'])}</nobr>"
        for name, move in moves
        if move["share"] > 0
    )
    return f"<b>Moves of {escape(label)}:</b> " + " &nbsp; ".join(entries)


def _accepted(rate: float) -> str:
    words = f" ({rate:.0%} accepted)" if rate >= 0 else ""
    return f'<span style="color:{theme.look.muted}">{words}</span>'
