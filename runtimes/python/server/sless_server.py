"""A generic process until its control pipe names a function, which it then serves for life."""

from __future__ import annotations

import asyncio  # noqa: F401 (The adapter needs it, and nobody is waiting yet.)
import json
import os
import select
import site
import socket
import sys
import traceback
from collections.abc import Iterable
from concurrent.futures import thread  # noqa: F401 (Likewise.)
from typing import Any

import sless_precompiled  # noqa: F401 (The adapter looks for it.)
from sless_app import FunctionApp
from sless_entrypoint import EntrypointError, load_handler
from sless_pywsgi import Environ, Server, WsgiApp
from sless_stacks import exempt_thread_stacks

CONTROL_DESCRIPTOR = 3
ADAPTER = "sless_adapter.handler"
# Names the folder of uvicorn and what it needs. Fission has none of that, so a plain Package must not see it.
ASGI_SERVER_VARIABLE = "SLESS_ASGI_SERVER"


def report(event: str, message: str | None = None) -> None:
    os.write(CONTROL_DESCRIPTOR, json.dumps({"event": event, "message": message}).encode() + b"\n")


def print_load_error(error: BaseException) -> None:
    """Prints the traceback from the first frame of the function's own code."""
    frames = error.__traceback__
    own = (os.path.dirname(__file__), "<frozen", os.path.dirname(os.__file__))
    while frames and frames.tb_frame.f_code.co_filename.startswith(own):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)


def answer_until_ordered(server: Server) -> None:
    """The engine's first request warms the server's code. It leaves no connection, as another server may follow."""
    while CONTROL_DESCRIPTOR not in select.select([CONTROL_DESCRIPTOR, server.listener.fileno()], [], [])[0]:
        server.serve_connection(*server.listener.accept())


def closing(app: WsgiApp) -> WsgiApp:
    def answer(environ: Environ, start: Any) -> Iterable[bytes]:
        return app(environ, lambda status, headers: start(status, [*headers, ("Connection", "close")]))

    return answer


def serve(order: dict[str, Any], app: FunctionApp, listener: socket.socket) -> None:
    asgi_server = os.environ.pop(ASGI_SERVER_VARIABLE, None)
    os.environ.update(order["env"])
    is_adapted = order["entrypoint"] == ADAPTER
    if is_adapted and asgi_server:
        sys.path.append(asgi_server)
    handler = load_handler(order["path"], order["entrypoint"])
    # The adapter of release 0.1.20 is a handler like any other.
    if is_adapted and hasattr(handler, "serve"):
        handler.serve(listener)
    else:
        app.handler = handler
        Server(listener, app).start()


def main() -> None:
    # The interpreter runs without `site`, which is what defines exit() and quit().
    site.setquit()
    exempt_thread_stacks()
    os.set_inheritable(CONTROL_DESCRIPTOR, False)
    control = os.fdopen(CONTROL_DESCRIPTOR, "rb")

    app = FunctionApp()
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(sys.argv[1])
    listener.listen(4096)
    server = Server(listener, closing(app))
    report("ready")
    answer_until_ordered(server)

    line = control.readline()
    if not line:
        return
    try:
        serve(json.loads(line), app, listener)
        report("loaded")
    except EntrypointError as error:
        report("failed", str(error))
    except Exception as error:
        print_load_error(error)
        os._exit(1)
    control.read()
    os._exit(0)
