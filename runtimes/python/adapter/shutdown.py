"""Ends the process in good order when its host asks."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Callable
from types import FrameType

hosts_handler = signal.getsignal(signal.SIGTERM)


def exit_on_sigterm(stop: Callable[[], None], linger_seconds: int) -> None:
    """A handler that the user's code has set runs after the calls under way."""
    users_handler = signal.getsignal(signal.SIGTERM)

    def terminate(number: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        try:
            time.sleep(linger_seconds)
            stop()
            if callable(users_handler) and users_handler is not hosts_handler:
                users_handler(number, frame)
        finally:
            sys.stdout.flush()
            # The function's own threads must not keep the process.
            os._exit(0)

    signal.signal(signal.SIGTERM, terminate)
    # `multiprocessing` ends its workers with this signal, and they have no calls to wait for.
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
