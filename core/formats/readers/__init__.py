"""Other programs' chains. To add a format, write its reader and list it in `READERS`."""

import re
from collections.abc import Callable
from pathlib import Path

from core.formats.readers import table
from core.formats.readers.bilby import read_bilby
from core.formats.readers.binary import read_hdf5, read_numpy
from core.formats.readers.contents import Contents, SideFileError, UnreadableError
from core.formats.readers.getdist import read_getdist
from core.formats.readers.sampler_text import (
    is_coda_index,
    read_cmdstan,
    read_coda,
    read_cosmosis,
    read_tracer,
)
from core.formats.readers.text import beside, uncompressed

# Tried in turn. Each gives None for a file of another format.
READERS: list[Callable[[Path], Contents | None]] = [
    read_hdf5,
    read_numpy,
    read_bilby,
    read_coda,
    read_cmdstan,
    read_cosmosis,
    read_getdist,
    read_tracer,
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
    companions = (
        name[: -len(end)] + other for end, other in SIDE_ENDINGS.items() if name.endswith(end)
    )
    return bool(SIDE_FILE.fullmatch(name) or beside(path, *companions) or is_coda_index(path))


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
