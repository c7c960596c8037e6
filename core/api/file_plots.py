"""One parameter's trace, density and autocorrelation in each of several chain files."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from core.api.chain_files import ChainFile, contents_of
from core.api.chains import Chains
from core.diagnostics.autocorrelation import acf
from core.errors import InputError
from core.formats.readers.joining import joined
from core.formats.samples import DIVERGING, Samples
from core.plotdata.density import histogram, smooth_density
from core.plotdata.file_types import FilesView, FileTrace, Marginal
from core.plotdata.posterior import MAX_CHAINS, series_of
from core.plotdata.types import DrawsView
from core.results.snapshot import Curve

TRACE_POINTS, ACF_POINTS = 2000, 200
# The ACF is shown to twice the lag at which the slowest file's has fallen to this level.
FADED_ACF, MIN_LAGS = 0.05, 20


def files_view(burn_ins: Mapping[ChainFile, float], name: str, pooled: bool = False) -> FilesView:
    """Each file comes with its burn-in. With `pooled`, the view also has them all as one run."""
    files = [file for file in burn_ins if name in file.names]
    by_path = {file.path: burn_ins[file] for file in files}
    traces, marginals, together = {}, {}, None
    for file in files:
        if not file.is_nested:
            whole = joined(contents_of([file]), only=name)
            traces[file.path] = _trace(whole, max(1, MAX_CHAINS // len(files)))
        with suppress(InputError):  # the burn-in leaves no draws, or none with any weight
            marginals[file.path] = _marginal(joined(contents_of([file]), by_path, only=name))
    if pooled and len(kept := [file for file in files if file.path in marginals]) > 1:
        with suppress(InputError):  # they are not chains of one model
            together = _marginal(joined(contents_of(kept), by_path, only=name))
    lags = max((_lags_to_show(each.acf) for each in marginals.values() if each.acf), default=0)
    marginals = {path: _up_to(lags, each) for path, each in marginals.items()}
    return FilesView(name, traces, marginals, together and _up_to(lags, together))


def _trace(samples: Samples, chains: int) -> FileTrace:
    series = samples.draws[..., 0]
    length = series.shape[1]
    # A power of two keeps the same points on the screen as the file grows. The last always shows.
    stride = 1 << ((length - 1) // TRACE_POINTS).bit_length()
    draws = np.append(np.arange(0, length - 1, stride), length - 1)
    chain, draw = np.nonzero(samples.stats.get(DIVERGING, series[:, :0]))
    some = slice(None, None, len(draw) // TRACE_POINTS + 1)
    divergences = Curve(draw[some].astype(float), series[chain[some], draw[some]])
    return FileTrace(draws.astype(float), series[:chains, draws], divergences)


def _marginal(samples: Samples) -> Marginal:
    draws = Chains(samples).resampled
    series = series_of(DrawsView(samples.names, draws, 1, draws), 0)
    smooth = smooth_density(series)
    marginal = Marginal(smooth or histogram(series), is_histogram=smooth is None, acf=None)
    if samples.weights is not None:
        return marginal
    rho = acf(draws, draws.shape[1] // 4)[:, 0]
    return replace(marginal, acf=Curve(np.arange(len(rho), dtype=float), rho))


def _lags_to_show(curve: Curve) -> int:
    faded = np.flatnonzero(~(curve.y >= FADED_ACF))
    return max(MIN_LAGS, 2 * int(faded[0]) if len(faded) else len(curve.y))


def _up_to(lags: int, marginal: Marginal) -> Marginal:
    if marginal.acf is None:
        return marginal
    shown = slice(0, lags + 1, lags // ACF_POINTS + 1)
    return replace(marginal, acf=Curve(marginal.acf.x[shown].copy(), marginal.acf.y[shown].copy()))
