"""The window's colours, light and dark, and the sizes of its text and lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

import core


@dataclass(frozen=True)
class Scheme:
    background: str  # under plots and tables
    panel: str
    text: str
    muted: str
    border: str
    warmup: str  # the shading of warm-up steps
    true_density: str  # the area under an exact density
    band: str  # good acceptance rates
    good: str
    bad: str
    error_fill: str
    hint_fill: str
    brightness: int  # of the methods' colours, in percent
    is_teaching: bool = False
    text_scale: float = 1.0
    line_scale: float = 1.0


SCHEMES = {
    "light": Scheme(
        background="#ffffff",
        panel="#f3f4f6",
        text="#1f2430",
        muted="#59616f",
        border="#b9c0cb",
        warmup="#e6e8ed",
        true_density="#dfe3ea",
        band="#dcefdf",
        good="#1b7a3d",
        bad="#b3261e",
        error_fill="#fdecea",
        hint_fill="#e0ecfa",
        brightness=100,
    ),
    "dark": Scheme(
        background="#17191e",
        panel="#2a2e36",
        text="#e6e8ec",
        muted="#a3aab7",
        border="#5a6270",
        warmup="#30343d",
        true_density="#333944",
        band="#25452f",
        good="#6fd392",
        bad="#ff948a",
        error_fill="#452220",
        hint_fill="#1d3147",
        brightness=130,
    ),
}
CHOICES = ("system", *SCHEMES)
# Okabe and Ito's palette, which colour-blind people can tell apart.
SERIES = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
# For a method's second and later runs. None is the colour of a method.
SPARE = ("#7B4FC6", "#D55E00", "#56B4E9", "#8C6D31", "#C2185B", "#7A8B00")

# Text grows by ZOOM_FACTOR with each step of zoom, and teaching mode adds steps of its own.
ZOOM_FACTOR, ZOOMS, TEACHING_STEPS = 1.125, range(-1, 4), 4
TEACHING_LINE_SCALE = 2.5

# Replaced at each change of colours or sizes, so a view can tell that it must be rebuilt.
scheme = SCHEMES["light"]
_applied: Scheme | None = None


def apply(choice: str) -> None:
    """Set the application's palette from the scheme of this name, or else from the system's."""
    global scheme, _applied
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    colours = SCHEMES.get(choice, SCHEMES["dark" if is_dark else "light"])
    if colours is _applied:
        return
    if _applied is None:
        app.setStyle("Fusion")
    scheme, _applied = _at_present_size(colours), colours
    app.setPalette(_palette())


@contextmanager
def light_colours() -> Iterator[None]:
    """For plots that are built only to be exported. The application's palette stays as it is."""
    global scheme
    earlier, scheme = scheme, _at_present_size(SCHEMES["light"])
    try:
        yield
    finally:
        scheme = earlier


def _at_present_size(colours: Scheme) -> Scheme:
    sizes = {name: vars(scheme)[name] for name in ("is_teaching", "text_scale", "line_scale")}
    return replace(colours, **sizes)


def set_sizes(is_teaching: bool, zoom: int) -> None:
    """Scale the application's font, and the lines of the plots."""
    global scheme
    steps = min(max(zoom, ZOOMS[0]), ZOOMS[-1]) + TEACHING_STEPS * is_teaching
    lines = TEACHING_LINE_SCALE if is_teaching else 1.0
    sized = replace(
        scheme, is_teaching=is_teaching, text_scale=ZOOM_FACTOR**steps, line_scale=lines
    )
    if sized != scheme:
        scheme, font = sized, system_font()
        font.setPointSizeF(font.pointSizeF() * scheme.text_scale)
        QApplication.setFont(font)


def system_font() -> QFont:
    """The font before any zoom. A widget that is given it keeps its size."""
    font = QApplication.font()
    font.setPointSizeF(_system_point_size())
    return font


@cache
def _system_point_size() -> float:
    font = QApplication.font()
    return font.pointSizeF() if font.pointSizeF() > 0 else QFontInfo(font).pointSizeF()


def colour_of(method: str) -> str:
    """Chains from a file have no method, and a file may name one that this version lacks."""
    return _brightened(core.COLOURS.get(method, SERIES[4]))


def series(index: int) -> str:
    return _brightened(SERIES[index % len(SERIES)])


def spare(index: int) -> str:
    return _brightened(SPARE[index % len(SPARE)])


def faded(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def swatch(colour: str) -> QIcon:
    square = QPixmap(10, 10)
    square.fill(QColor(colour))
    return QIcon(square)


def _brightened(colour: str) -> str:
    original = QColor(colour)
    return (original.lighter(scheme.brightness) if original.value() < 200 else original).name()


def _palette() -> QPalette:
    """Labels take their colours from palette roles, so they follow a change of theme."""
    role = QPalette.ColorRole
    palette = QPalette(QColor(scheme.panel), QColor(scheme.panel))
    colours: list[tuple[Any, ...]] = [
        (scheme.text, role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        (scheme.background, role.Base, role.ToolTipBase),
        (scheme.panel, role.AlternateBase),
        (scheme.muted, role.PlaceholderText),
        (SERIES[0], role.Highlight, role.Accent),
        (series(0), role.Link),
        (SCHEMES["light"].background, role.HighlightedText),
    ]
    for colour, *roles in colours:
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded(scheme.text, 0.35))
    return palette
