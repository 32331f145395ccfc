"""The base image's server. With SLESS_EVENT set it calls the function once, prints the result, and ends."""

from __future__ import annotations

import importlib.util
import json
import os
import signal
import socket
import sys
from pathlib import Path
from typing import Any

from sless_run_once import call_once

PORT = 8080
ADAPTER = Path("/var/task/sless_adapter.py")
TERMINATION_LOG = Path("/dev/termination-log")
CALL_HEADER = "x-sless-call"
OWN_NAME = os.environ.get("SLESS_FUNCTION")
REPORT_MARK = "\x1esless-loaded "


class Pod:
    """The adapter's `Host`: it answers the health check, and calls that were meant for another function."""

    proxies = 0
    # Gateways take a moment to learn that a pod is leaving.
    linger_seconds = 3

    def __init__(self) -> None:
        self.is_ready = False

    def own_status(self, request: Any) -> int | None:
        called = request.header(CALL_HEADER)
        if called:
            return None if called == OWN_NAME else 421
        if request.path == "/health":
            return 200 if self.is_ready else 503
        return None


def start(listener: socket.socket, pod: Pod) -> Any:
    spec = importlib.util.spec_from_file_location("sless_adapter", ADAPTER)
    assert spec and spec.loader
    adapter = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(adapter)
    function = adapter.handler
    function.serve(listener, pod)
    if function.error:
        TERMINATION_LOG.write_text(json.dumps(function.error))
        os._exit(1)
    return function


def serve(reports_load: bool) -> None:
    both = socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both else socket.AF_INET
    pod = Pod()
    function = start(socket.create_server(("", PORT), family=family, backlog=4096, dualstack_ipv6=both), pod)
    if reports_load:
        print(f"{REPORT_MARK}{json.dumps(function.report())}", flush=True)
    pod.is_ready = True
    while True:
        signal.pause()


def run_once(event: str) -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    function = start(listener, Pod())
    print(call_once("127.0.0.1", listener.getsockname()[1], event, function.stop), flush=True)


def main() -> None:
    os.environ["SLESS_PRIVATE_HOST"] = "1"
    event = os.environ.pop("SLESS_EVENT", None)
    if event is None:
        serve(reports_load=os.environ.pop("SLESS_REPORT_LOAD", None) is not None)
    else:
        run_once(event)
    # The function's own threads must not keep the pod.
    os._exit(0)


if __name__ == "__main__":
    main()
