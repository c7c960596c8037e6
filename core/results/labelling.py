"""A run whose density has a symmetry, seen in one labelling."""

import numpy as np

from core.arrays import Floats
from core.diagnostics.autocorrelation import iact
from core.diagnostics.draws import unwrapped
from core.diagnostics.text import MAX_NAMED, listed
from core.results.record import RunRecord


def has_symmetry(record: RunRecord) -> bool:
    return len(record.findings.get("symmetry", {}).get("orders", ())) > 1


def relabelled(record: RunRecord, draws: Floats) -> Floats:
    """The run's (chain, draw, parameter) draws in one labelling. Derived values stay as drawn."""
    if not has_symmetry(record):
        return draws
    from core.kernels.symmetry import Symmetry, in_one_labelling  # other runs open without numba

    return in_one_labelling(Symmetry(**record.findings["symmetry"]), draws)


def iact_in_one_labelling(record: RunRecord) -> Floats:
    """In steps. Block means mix labellings, so a thinned run's is `thin` or more."""
    if not has_symmetry(record):
        return record.iact
    draws = unwrapped(relabelled(record, record.draws), record.names, record.target.periods)
    return record.thin * iact(draws)


def symmetry_notes(record: RunRecord) -> list[str]:
    if not has_symmetry(record):
        return []
    symmetry, names = record.findings["symmetry"], np.array(record.target.free, dtype=object)
    orders = symmetry["orders"]
    orbits = sorted({tuple(np.unique(column)) for column in orders.T})
    swaps = [f"{listed(names[list(orbit)])} are swapped" for orbit in orbits if len(orbit) > 1]
    if len(swaps) > MAX_NAMED:
        swaps[MAX_NAMED - 1 :] = [f"so are {len(swaps) - MAX_NAMED + 1} more sets"]
    is_flipped = (symmetry["signs"] < 0).any(axis=0)
    is_shifted = ((symmetry["offsets"] != 0) & (orders == orders[0])).any(axis=0) & ~is_flipped
    others = [
        f"{listed(names[which])} {'are' if which.sum() > 1 else 'is'} {verb}"
        for verb, which in (("flipped", is_flipped), ("shifted", is_shifted))
        if which.any()
    ]
    return [
        f"The draws cover {len(orders):,} labellings of a symmetry: {'; '.join(swaps + others)}. "
        "ESS, R-hat and IACT are judged within one labelling, whose draws are run.relabelled."
    ]
