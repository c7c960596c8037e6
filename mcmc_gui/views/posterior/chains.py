"""One parameter, chain by chain: their traces, and their shares of the ranks."""

from __future__ import annotations

import numpy as np
import pyqtgraph as pg

import core
from mcmc_gui import theme
from mcmc_gui.views.legend import AREA, Key
from mcmc_gui.views.plot import Plot, bounds, envelope, stairs

# A rank histogram's even level, as a share of the room that each chain has.
EVEN = 0.45


class Traces(Plot):
    title = "Each chain's trace"
    about = (
        "Every chain after warm-up. They should overlap in one band of noise: one that keeps "
        "apart or drifts has not found what the others have."
    )
    x_label = "step"

    def draw(self, view: core.ChainView) -> None:
        self.clear()
        self.curves = []
        for chain, trace in enumerate(view.traces):
            self.curves.append(self.line(pg.mkPen(theme.faded(theme.series(chain), 0.7))))
            self.curves[-1].setData(*envelope(view.steps, trace, 150), connect="finite")
        keys = [Key(theme.series(chain), AREA, str(chain + 1)) for chain in range(len(view.traces))]
        more = [Key("", "", f"of {view.chains:,}")] * (view.chains > len(keys))
        self.show_keys([Key("", "", "chain"), *keys, *more])
        self.y_axis.name(view.name)
        self.cover((0, view.steps[-1]), bounds(view.traces))


class Ranks(Plot):
    title = "Rank plot"
    about = (
        "All draws are ranked together, and each chain's ranks are counted. If the chains agree, "
        "every histogram is level with its dashed line."
    )
    x_label, y_label = "rank, as a share of all draws", "chain"

    def draw(self, view: core.ChainView) -> None:
        self.clear()
        self.curves = []
        count, bins = view.ranks.shape
        even = min(EVEN, 0.95 / view.ranks.max())
        dashes = pg.mkPen(theme.look.ink, dash=(4, 4))
        for chain, shares in enumerate(view.ranks):
            x, y = stairs(core.Curve(np.linspace(0, 1, bins + 1), even * shares))
            floor, colour = count - 1 - chain, theme.series(chain)
            self.curves.append(self.area(colour))
            self.curves[-1].setData(x, floor + y)
            self.line(dashes).setData([0, 1], [floor + even] * 2)
        self.y_axis.setTicks([[(count - 1 - n + even, str(n + 1)) for n in range(count)]])
        self.fix((0, 1), (0, count))
