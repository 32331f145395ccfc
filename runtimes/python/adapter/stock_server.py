"""Takes the port from the server in Fission's image, which runs one call at a time and refuses PATCH."""

from __future__ import annotations

import contextlib
import logging
import os
import signal
import socket
import sys

from .function import Function
from .request import Request

stock = sys.modules["__main__"]


class FissionHost:
    # The router.
    proxies = 1
    # The pod's preStop hook has waited already.
    linger_seconds = 0

    def own_status(self, request: Request) -> int | None:
        """The same paths are the app's when they come through the router."""
        if request.header("x-fission-function-name"):
            return None
        # A fetcher that restarts specializes its pod again.
        if request.path in ("/specialize", "/v2/specialize") and request.peer == "127.0.0.1":
            return 200
        is_kubelet = (request.header("user-agent") or "").startswith("kube-probe/")
        return 200 if is_kubelet and request.path == "/healthz" else None


def is_running() -> bool:
    return hasattr(stock, "FuncApp")


def take_over() -> Function:
    # The stock server has every library log at the level DEBUG.
    logging.getLogger().setLevel(logging.WARNING)
    function = Function()
    port = getattr(stock, "RUNTIME_PORT", 8888)
    descriptor = listener_on(port)
    if descriptor is not None:
        # The stock server goes on watching its descriptor, which is now a pipe that nobody writes to.
        os.dup2(os.pipe()[0], descriptor, inheritable=False)
    function.serve(socket.create_server(("", port), backlog=4096), FissionHost(), holds_answers=True)
    if descriptor is None:
        # A restarted container loads its function before it listens. If this returned, it would bind the port too.
        while True:
            signal.pause()
    return function


def listener_on(port: int) -> int | None:
    for name in os.listdir("/dev/fd"):
        with (
            contextlib.suppress(OSError),
            socket.fromfd(int(name), socket.AF_INET, socket.SOCK_STREAM) as copy,
        ):
            if copy.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN) and copy.getsockname()[1:2] == (
                port,
            ):
                return int(name)
    return None
