"""Adds files to the list of chains, or starts a list with them."""

from pathlib import Path

from mcmc_gui.commands.open_run import OpenAndRun
from mcmc_gui.state.chain_edits import ChainEdits


def choose_chains(open_run: OpenAndRun) -> None:
    filters = ["Chains of any sampler, or a session (*)"]
    open_run.dialogs.get_open_paths("Add chains", filters, lambda each: add_chains(open_run, each))


def add_chains(open_run: OpenAndRun, paths: list[Path]) -> None:
    """A table that is given here is chains, whatever it looks like."""
    app_model, paths = open_run.app_model, [path.absolute() for path in paths]
    open_run.reading.withdraw()
    if any(path.suffix.lower() in (".mcmc", ".py") for path in paths):
        open_run.open(paths)
    elif app_model.frame.files:
        ChainEdits(app_model).add(paths)
    else:
        open_run.preferences.add_recent(paths)
        open_run.open_chains(paths)
