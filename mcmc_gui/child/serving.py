"""The child's main loop: one reply to each command, in order."""

import multiprocessing
import os
import signal
import socket
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import core
from mcmc_gui.child.host import Host
from mcmc_gui.child.messages import Failure
from mcmc_gui.child.wire import Wire

# Enough for the window to win a core when it needs one, without starving on a busy machine.
NICENESS = 5


def serve(end: socket.socket) -> None:
    # Ctrl-C in the terminal reaches both processes, and the window decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    threading.Thread(target=_die_with_window, daemon=True).start()
    end.setblocking(True)
    wire, host = Wire(end), Host()
    with suppress(ConnectionError):
        while True:
            wire.post(_obey(wire.receive(), host))
            wire.flush()
    os._exit(0)  # without waiting for the jobs' threads


def _obey(command: Callable[[Host], Any], host: Host) -> Any:
    try:
        return command(host)
    except core.InputError as error:
        return Failure(str(error), file_exists=" already exists: " in str(error))
    except Exception as error:
        traceback.print_exc()
        return Failure(f"Something went wrong inside mcmc-tuner: {type(error).__name__}: {error}")


def _die_with_window() -> None:
    """Leave no orphan, even if the window is killed while a command is at work."""
    window = multiprocessing.parent_process()
    if window is not None:
        window.join()
        os._exit(0)
