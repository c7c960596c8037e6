"""The `mcmc-gui` command. The worker process imports this file too, so Qt is imported late."""

import os
import sys
from pathlib import Path

import click

NO_DISPLAY = "there is no display to open a window on: `mcmc-tune compare` works in a terminal"


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]...")
def main(files: tuple[Path, ...]) -> None:
    """Watch Metropolis samplers tune themselves.

    A FILE is a model (.py), a saved session (.mcmc), or another sampler's chains. Each model and
    session gets a window, and all chains share one. With no FILE, a comparison runs.
    """
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(os.environ.get(name) for name in displays):
        raise click.ClickException(NO_DISPLAY)  # Qt would abort

    from mcmc_gui.qt_app import Application

    with Application() as application:
        alone = [[file] for file in files if file.suffix.lower() in (".py", ".mcmc")]
        chains = [file for file in files if [file] not in alone]
        for group in alone + ([chains] if chains or not alone else []):
            application.open_window(group)
        application.app.exec()
