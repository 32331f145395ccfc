"""The base image's server. With SLESS_EVENT set it calls the function once, prints the result, and ends."""

from __future__ import annotations

import base64
import importlib.util
import json
import os
import signal
import socket
import threading
import time
from pathlib import Path
from typing import Any, Callable, Iterable

from flask import Flask
from sless_wsgi import Environ, serve
from werkzeug.routing import Rule

PORT = 8080
ADAPTER = "/var/task/sless_adapter.py"
OWN_NAME = os.environ.get("SLESS_FUNCTION")
RESULT_MARK = "\x1esless-result "
LONGEST_RESULT = 64 * 1024
# Gateways take a moment to learn that a pod is leaving.
LINGER_SECONDS = 3


def load_app() -> Flask:
    spec = importlib.util.spec_from_file_location("sless_adapter", ADAPTER)
    assert spec and spec.loader
    adapter = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(adapter)
    if error := adapter.handler.__self__.error:
        Path("/dev/termination-log").write_text(json.dumps(error))
        os._exit(1)

    app = Flask("function", static_folder=None, root_path="/")
    app.url_map.merge_slashes = False
    for rule in ("/", "/<path:path>"):
        app.url_map.add(Rule(rule, endpoint="function"))
    app.view_functions["function"] = lambda path="": adapter.handler()
    return app


class Server:
    """Answers the health check, and knows when no call is under way."""

    def __init__(self, app: Flask) -> None:
        self.app = app
        self.calls: set[int] = set()

    def __call__(self, environ: Environ, start: Callable[..., Any]) -> Iterable[bytes]:
        called = environ.pop("HTTP_X_SLESS_CALL", None)
        if not called and environ["PATH_INFO"] == "/health":
            start("200 OK", [("Content-Length", "2")])
            yield b"ok"
            return
        if called and called != OWN_NAME:
            start("421 Misdirected Request", [("Content-Length", "0"), ("Connection", "close")])
            return
        self.calls.add(threading.get_ident())
        try:
            yield from self.app(environ, start)
        finally:
            self.calls.discard(threading.get_ident())

    def run(self) -> None:
        stopping = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stopping.set())
        both = socket.has_dualstack_ipv6()
        family = socket.AF_INET6 if both else socket.AF_INET
        listener = socket.create_server(("", PORT), family=family, backlog=4096, dualstack_ipv6=both)
        threading.Thread(target=serve, args=(listener, self), daemon=True).start()
        stopping.wait()
        time.sleep(LINGER_SECONDS)
        while self.calls:
            time.sleep(0.1)


def run_once(app: Flask, event: bytes) -> None:
    started = time.monotonic()
    answer = app.test_client().post("/", data=event, content_type="application/json")
    result = {
        "status": answer.status_code,
        "body": answer.text[: LONGEST_RESULT + 1],
        "error": answer.headers.get("x-sless-error"),
        "durationMs": (time.monotonic() - started) * 1000,
    }
    print(f"{RESULT_MARK}{json.dumps(result)}", flush=True)


def main() -> None:
    event = os.environ.pop("SLESS_EVENT", None)
    app = load_app()
    if event is None:
        Server(app).run()
    else:
        run_once(app, base64.b64decode(event))
    # The function's own threads must not keep the pod.
    os._exit(0)


if __name__ == "__main__":
    main()
