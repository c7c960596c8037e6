"""The numbers of a fit's plots. Apart from what computes them, so that they load without SciPy."""

from dataclasses import dataclass

from core.arrays import Floats


@dataclass(frozen=True)
class DataPoints:
    """Two columns of a table, before any formula."""

    x_name: str
    y_name: str
    is_log: bool
    x: Floats
    y: Floats
    errors: Floats | None
    caption: str  # how many are drawn, if not all
    gaps: str = ""  # how many rows lack a value


@dataclass(frozen=True)
class FitPanel:
    """Along one predictor. Any others are at their medians, and the data are moved to match."""

    name: str
    is_log: bool
    x: Floats  # of the rows shown, as is `y`
    y: Floats
    grid: Floats
    curve: Floats  # the median, on the grid
    band: Floats  # (low or high, grid)
    predictive: Floats  # likewise, for a new row


@dataclass(frozen=True)
class FitView:
    formula: str
    response: str
    level: float  # of both bands
    panels: list[FitPanel]
    rows: Floats  # the numbers of the rows shown
    errors: Floats | None
    residuals: Floats  # standard normal if the model is true
    caption: str  # what is left out or held
