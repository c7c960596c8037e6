"""The worker process's main loop: one reply to each request, in order."""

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

# Sampling threads yield a core to the thread that builds frames, but are not starved.
NICENESS = 5
# A short GIL switch interval, so that a Python density does not delay each frame.
SWITCH_SECONDS = 0.0002
# The file in the autosave folder where faulthandler writes each thread's stack in a crash.
CRASH_LOG = "crash.txt"
# M_ARENA_MAX = 1 and M_MMAP_THRESHOLD = 2 MB: one heap, and large arrays are freed at once.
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
    """Kill the worker's process pool, and any simulator that a model started."""
    import psutil

    with suppress(psutil.Error):
        for each in psutil.Process(process_id).children(recursive=True):
            with suppress(psutil.Error):
                each.kill()


def _configure_malloc() -> None:
    """By default glibc gives each thread a heap, and each heap stays at its peak size."""
    with suppress(AttributeError, OSError):
        for option, value in MALLOC_OPTIONS.items():
            ctypes.CDLL("libc.so.6").mallopt(option, value)


def _renice_other_threads() -> None:
    """Only Linux has a niceness per thread. Other systems favour a mostly idle thread anyway."""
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
    """Exit when the window's process does, even in the middle of a request."""
    window = multiprocessing.parent_process()
    if window is not None:
        window.join()
        _exit()
