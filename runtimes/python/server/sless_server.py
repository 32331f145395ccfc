"""A generic process until its control pipe names a function, which it then serves for life."""

from __future__ import annotations

import json
import os
import site
import socket
import sys
import threading
import traceback

from sless_app import FunctionApp
from sless_entrypoint import EntrypointError, load_handler
from sless_wsgi import serve

CONTROL_DESCRIPTOR = 3
# Stacks count against the memory limit, and each connection has one.
THREAD_STACK_BYTES = 1024 * 1024


def report(event: str, message: str | None = None) -> None:
    os.write(CONTROL_DESCRIPTOR, json.dumps({"event": event, "message": message}).encode() + b"\n")


def print_load_error(error: BaseException) -> None:
    """Prints the traceback from the first frame of the function's own code."""
    frames = error.__traceback__
    own = (os.path.dirname(__file__), "<frozen", os.path.dirname(os.__file__))
    while frames and frames.tb_frame.f_code.co_filename.startswith(own):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)


def main() -> None:
    # The interpreter runs without `site`, which is what defines exit() and quit().
    site.setquit()
    threading.stack_size(THREAD_STACK_BYTES)
    os.set_inheritable(CONTROL_DESCRIPTOR, False)
    control = os.fdopen(CONTROL_DESCRIPTOR, "rb")

    app = FunctionApp()
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(sys.argv[1])
    listener.listen(4096)
    threading.Thread(target=serve, args=(listener, app), daemon=True).start()
    report("ready")

    line = control.readline()
    if not line:
        return
    order = json.loads(line)
    os.environ.update(order["env"])
    try:
        app.handler = load_handler(order["path"], order["entrypoint"])
        report("loaded")
    except EntrypointError as error:
        report("failed", str(error))
    except Exception as error:
        print_load_error(error)
        os._exit(1)
    control.read()
    os._exit(0)


if __name__ == "__main__":
    main()
