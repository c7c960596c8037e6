"""Which reader a file goes to, and which files hold no draws."""

import re
from collections.abc import Callable
from pathlib import Path

from core.formats.readers import (
    bilby,
    cmdstan,
    coda,
    cosmosis,
    getdist,
    hdf5,
    numpy_arrays,
    table,
    tracer,
)
from core.formats.readers.contents import Contents, SideFileError, UnreadableError
from core.formats.readers.text import beside, uncompressed

# Tried in turn. Each gives None for a file of another format.
READERS: list[Callable[[Path], Contents | None]] = [
    hdf5.read,
    numpy_arrays.read,
    bilby.read,
    coda.read,
    cmdstan.read,
    cosmosis.read,
    getdist.read,
    tracer.read,
]
BINARY = (".nc", ".h5", ".hdf5", ".npy", ".npz")

# What samplers leave beside their chains, and a wildcard picks up.
SIDE_FILE = re.compile(
    r".*\.(paramnames|ranges|covmat|ya?ml|progress|checkpoint|lock(ed)?|(dill_)?pickle|logz|ini"
    r"|inputparams|param|(minimum|bestfit)(\.txt)?|(like|marge)?stats|converge(_stat)?|resume"
    r"|prior_info|points|iterinfo|ptprob|t|trees|ops|state|xml|ckp~?|[pt]stat|png|pdf|tex|[hv]_info)"
    r"|(pars|jumps|.*_jump|runtime_info)\.txt|cov\.npy|.*(params|stats)\.json"
    r"|.*(dead-birth|phys_live(-birth)?|weighted_post_untransformed)\.txt|.*post_separate\w*\.dat",
    re.IGNORECASE,
)
# These endings mark a side file only if the same root also has the second one.
SIDE_ENDINGS = {
    **dict.fromkeys(["ev.dat", "stats.dat", "resume.dat", "summary.txt"], "phys_live.points"),
    **dict.fromkeys(["_dead.txt", "_prior.txt"], ".stats"),
    "run.txt": "weighted_post.txt",
    "priors.txt": "pars.txt",
}


def is_side_file(path: Path) -> bool:
    name = uncompressed(path).name
    witnesses = (
        name[: -len(end)] + other for end, other in SIDE_ENDINGS.items() if name.endswith(end)
    )
    return bool(SIDE_FILE.fullmatch(name) or beside(path, *witnesses) or coda.is_index(path))


def read_file(path: Path) -> Contents:
    path.open("rb").close()
    if path.suffix.lower() == ".mcmc":
        raise SideFileError("it is a session: open it as one, or export its draws first")
    if is_side_file(path):
        raise SideFileError("it describes a run and holds no posterior: give the chain files too")
    if uncompressed(path) != path and uncompressed(path).suffix.lower() in BINARY:
        raise UnreadableError("only text is read while compressed: decompress it first")
    for read in READERS:
        if (contents := read(path)) is not None:
            return contents
    return table.read(path)
