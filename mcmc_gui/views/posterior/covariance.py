"""The learned covariance, as a map of correlations."""

from __future__ import annotations

import numpy as np
import pyqtgraph as pg

import core
from mcmc_gui import theme
from mcmc_gui.text import shortened
from mcmc_gui.views.legend import AREA, Key
from mcmc_gui.views.plot import Plot

MAX_LABELS = 5


class Covariance(Plot):
    title = "Learned covariance"
    about = (
        "The correlation of each pair of parameters, in the covariance that the method learned "
        "or, if it learned none, in the draws. A walk that ignores strong ones crawls."
    )
    x_label = "parameter number"

    def __init__(self) -> None:
        super().__init__()
        colours = [theme.series(5), theme.look.paper, theme.series(0)]
        self.image = self.add(pg.ImageItem(lut=pg.ColorMap(None, colours).getLookupTable(nPts=255)))
        self.box.invertY()
        self._keys = [Key(colours[0], AREA, "−1"), Key(theme.look.rule, "□", "0")]
        self._keys.append(Key(colours[2], AREA, "+1"))

    def draw(self, found: core.Correlations) -> None:
        self.heading.setText(self.title if found.is_learned else "Covariance of the draws")
        self.show_keys([Key("", "", "correlation"), *self._keys])
        count = len(found.names)
        self.image.setImage(np.nan_to_num(found.matrix), levels=(-1, 1))
        marked = range(0, count, -(-count // MAX_LABELS))
        self.x_axis.setTicks([[(index + 0.5, str(index + 1)) for index in marked]])
        self.y_axis.setTicks([[(i + 0.5, shortened(found.names[i], 9)) for i in marked]])
        self.fix((0, count), (0, count))
