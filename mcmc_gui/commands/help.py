"""The Help menu's manual and About box."""

import platform
from importlib.metadata import version

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QMessageBox, QWidget

from mcmc_gui.views.manual import Manual

ABOUT = """mcmc-tuner {version}

A self-tuning Metropolis sampler for log densities with no gradient. Free software, under the \
MIT licence.

Python {python}, Qt {qt}"""


def show_manual(window: QWidget) -> None:
    manual = window.findChild(Manual) or Manual(window)
    manual.show()
    manual.raise_()
    manual.activateWindow()


def show_about(window: QWidget) -> None:
    text = ABOUT.format(
        version=version("mcmc-tuner"), python=platform.python_version(), qt=qVersion()
    )
    box = QMessageBox(QMessageBox.Icon.NoIcon, "About mcmc-tuner", text, parent=window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setIconPixmap(window.windowIcon().pixmap(64))
    box.finished.connect(box.deleteLater)
    box.open()
