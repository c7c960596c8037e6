"""The mcmc-tune command: its subcommands, and how their errors reach the terminal."""

import io
import signal
import sys
from collections.abc import Sequence

import click

from core.cli.analysis import diagnose, export, plot
from core.cli.fit import fit
from core.cli.output import FAILED, WRONG_USAGE
from core.cli.runs import compare, run
from core.cli.studies import replicate, sweep
from core.errors import DensityError, FileError, InputError


@click.group(
    commands=[run, fit, compare, sweep, replicate, diagnose, plot, export],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 done, 1 failed, 2 wrong usage, 3 finished but not to be trusted.",
)
@click.version_option(package_name="mcmc-tuner")
def mcmc_tune() -> None:
    """Sample a log density with a Metropolis sampler that tunes itself."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As on standard error, a σ that the console lacks is escaped and raises nothing.
        sys.stdout.reconfigure(errors="backslashreplace")
    # A batch system's request to leave is treated as Ctrl-C, which keeps the draws.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return mcmc_tune.main(arguments, "mcmc-tune", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return WRONG_USAGE
    except click.UsageError as error:
        return _fail(error.format_message(), WRONG_USAGE)
    except click.Abort:
        return _fail("interrupted", FAILED)
    except (FileError, DensityError) as error:
        return _fail(str(error), FAILED)
    except InputError as error:
        return _fail(str(error), WRONG_USAGE)
    except MemoryError as error:
        return _fail(f"out of memory. {error}", FAILED)
    finally:
        signal.signal(signal.SIGTERM, before)


def _fail(message: str, exit_status: int) -> int:
    click.echo(f"Error: {message}", err=True)
    return exit_status
