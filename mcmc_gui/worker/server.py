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
from mcmc_gui.worker.channel import Channel
from mcmc_gui.worker.handler import RequestHandler
from mcmc_gui.worker.replies import ErrorReply
from mcmc_gui.worker.run_store import ModelHung

# Enough for frames to win a core when they need one, without starving jobs on a busy machine.
NICENESS = 5
# A Python density must hand over the interpreter often, or each frame would wait for it.
SWITCH_SECONDS = 0.0002
# In the vault: where each thread was, should the process crash.
CRASH_LOG = "crash.txt"
# By malloc.h's numbers: one heap for all threads, and arrays over 2 MB go back to the system.
MALLOC_OPTIONS = {-8: 1, -3: 2**21}


def serve(connection: socket.socket, autosave: Path) -> None:
    # Ctrl-C in the terminal reaches both processes, and the window decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _configure_malloc()
    sys.setswitchinterval(SWITCH_SECONDS)
    faulthandler.enable((autosave / CRASH_LOG).open("w"))
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    connection.setblocking(True)
    channel, handler = Channel(connection), RequestHandler(autosave)
    with suppress(ConnectionError):
        while True:
            channel.post(_handle(channel.receive(), handler))
            channel.flush()
            _renice_other_threads()
    _exit()


def kill_descendants(process_id: int | None) -> None:
    """The child's workers, and any simulator that a model started."""
    import psutil

    with suppress(psutil.Error):
        for each in psutil.Process(process_id).children(recursive=True):
            with suppress(psutil.Error):
                each.kill()


def _configure_malloc() -> None:
    """glibc gives each thread a heap, and each would keep the most memory that it ever needed."""
    with suppress(AttributeError, OSError):
        for option, value in MALLOC_OPTIONS.items():
            ctypes.CDLL("libc.so.6").mallopt(option, value)


def _renice_other_threads() -> None:
    """Linux has a priority for each thread. Other systems favour one that mostly sleeps anyway."""
    if sys.platform == "linux":
        own = os.getpriority(os.PRIO_PROCESS, 0)
        for thread in threading.enumerate():
            if thread.native_id and thread is not threading.current_thread():
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, thread.native_id, own + NICENESS)


def _exit() -> None:
    kill_descendants(os.getpid())
    os._exit(0)  # without waiting for the jobs' threads


def _handle(request: Callable[[RequestHandler], Any], handler: RequestHandler) -> Any:
    try:
        return request(handler)
    except ModelHung:
        return ErrorReply("The model has not returned from a call.", is_hung=True)
    except (core.InputError, core.DensityError) as error:
        return ErrorReply(str(error), file_exists=" already exists: " in str(error))
    except Exception as error:
        traceback.print_exc()
        return ErrorReply(
            f"Something went wrong inside mcmc-tuner: {type(error).__name__}: {error}"
        )


def _exit_with_parent() -> None:
    """Leave no orphan, even if the window is killed while a command is at work."""
    window = multiprocessing.parent_process()
    if window is not None:
        window.join()
        _exit()
