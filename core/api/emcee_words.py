"""What to write in place of the words that people bring from emcee."""

from collections.abc import Iterable

from core.errors import InputError

INSTEAD = {
    "ndim": "give dim or names",
    "nwalkers": "leave it out, since 4 chains do in any dimension",
    "nsteps": "leave it out, since the run stops when it has enough, or give draws",
    "initial_state": "give start",
    "p0": "give start",
    "pool": "give workers, a number of processes",
    "backend": "give checkpoint, the path of a file",
    "parameter_names": "give names, with named=True",
    "moves": "leave it out, since the moves are learned",
    "vectorize": "leave it out, and let the function take one point",
}


def refuse_emcee_words(words: Iterable[str]) -> None:
    for word in words:
        if word in INSTEAD:
            raise InputError(f"{word} is emcee's keyword: {INSTEAD[word]}")
