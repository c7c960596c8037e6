"""The child's main loop: one reply to each command, in order."""

import ctypes
import faulthandler
import multiprocessing
import os
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import core
from mcmc_gui.child.hangs import Wedged
from mcmc_gui.child.host import Host
from mcmc_gui.child.messages import Failure
from mcmc_gui.child.wire import Wire

# Enough for frames to win a core when they need one, without starving jobs on a busy machine.
NICENESS = 5
# A Python density must hand over the interpreter often, or each frame would wait for it.
SWITCH_SECONDS = 0.0002
# In the vault: where each thread was, should the process crash.
LAST_WORDS = "crash.txt"
# By malloc.h's numbers: one heap for all threads, and arrays over 2 MB go back to the system.
MALLOC_OPTIONS = {-8: 1, -3: 2**21}


def serve(end: socket.socket, vault: Path) -> None:
    # Ctrl-C in the terminal reaches both processes, and the window decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _share_heaps()
    sys.setswitchinterval(SWITCH_SECONDS)
    faulthandler.enable((vault / LAST_WORDS).open("w"))
    threading.Thread(target=_die_with_window, daemon=True).start()
    end.setblocking(True)
    wire, host = Wire(end), Host(vault)
    with suppress(ConnectionError):
        while True:
            wire.post(_obey(wire.receive(), host))
            wire.flush()
            _lower_other_threads()
    _leave()


def kill_descendants(process_id: int | None) -> None:
    """The child's workers, and any simulator that a model started."""
    import psutil

    with suppress(psutil.Error):
        for each in psutil.Process(process_id).children(recursive=True):
            with suppress(psutil.Error):
                each.kill()


def _share_heaps() -> None:
    """glibc gives each thread a heap, and each would keep the most memory that it ever needed."""
    with suppress(AttributeError, OSError):
        for option, value in MALLOC_OPTIONS.items():
            ctypes.CDLL("libc.so.6").mallopt(option, value)


def _lower_other_threads() -> None:
    """Linux has a priority for each thread. Other systems favour one that mostly sleeps anyway."""
    if sys.platform == "linux":
        own = os.getpriority(os.PRIO_PROCESS, 0)
        for thread in threading.enumerate():
            if thread.native_id and thread is not threading.current_thread():
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, thread.native_id, own + NICENESS)


def _leave() -> None:
    kill_descendants(os.getpid())
    os._exit(0)  # without waiting for the jobs' threads


def _obey(command: Callable[[Host], Any], host: Host) -> Any:
    try:
        return command(host)
    except Wedged:
        return Failure("The model has not returned from a call.", is_wedged=True)
    except (core.InputError, core.DensityError) as error:
        return Failure(str(error), file_exists=" already exists: " in str(error))
    except Exception as error:
        traceback.print_exc()
        return Failure(f"Something went wrong inside mcmc-tuner: {type(error).__name__}: {error}")


def _die_with_window() -> None:
    """Leave no orphan, even if the window is killed while a command is at work."""
    window = multiprocessing.parent_process()
    if window is not None:
        window.join()
        _leave()
