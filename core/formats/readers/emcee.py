"""emcee's HDF5 backend: a group with a (step, walker, parameter) array, made longer than used."""

from pathlib import Path

import h5py

from core.formats.readers.contents import Contents, UnreadableError, array_contents
from core.formats.room import check_room

WALKERS = "Each walker is read as a chain. Walkers are not independent, so R-hat flatters them."


def read(path: Path) -> Contents | None:
    if not h5py.is_hdf5(path):
        return None
    # Taking HDF5's lock would make the sampler's next write fail.
    with h5py.File(path, "r", locking=False) as file:
        runs = [name for name in file if "nwalkers" in getattr(file.get(name), "attrs", ())]
        if not runs:
            return None
        if len(runs) > 1 and "mcmc" not in runs:
            raise UnreadableError(f"it holds several runs, {', '.join(runs)}, and none is 'mcmc'")
        name = "mcmc" if "mcmc" in runs else runs[0]
        steps, chain = int(file[name].attrs["iteration"]), file[name]["chain"]
        check_room(steps * chain.shape[1] * chain.shape[2])
        draws = chain[:steps].swapaxes(0, 1)
    others = [f"Of its {len(runs)} runs, {name!r} is read."] if len(runs) > 1 else []
    return array_contents("emcee", draws, notices=[WALKERS, *others])
