import signal

import pytest


@pytest.fixture(autouse=True)
def _ctrl_c():
    """A suite that a shell runs in the background inherits an ignored Ctrl-C."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
