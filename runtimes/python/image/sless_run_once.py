"""Makes a run's one call. As a program, it calls the server of a start_command at a host and port."""

from __future__ import annotations

import base64
import http.client
import json
import os
import sys
import time
from collections.abc import Callable

RESULT_MARK = "\x1esless-result "
LONGEST_RESULT = 64 * 1024


def call_once(host: str, port: int, event: str, settle: Callable[[], None] = lambda: None) -> str:
    """Posts the event, which is in base64, and returns the line that tells the result."""
    started = time.monotonic()
    connection = http.client.HTTPConnection(host, port, timeout=None)
    headers = {
        "Content-Type": "application/json",
        "Host": "localhost",
        "X-Request-Id": os.environ.get("SLESS_REQUEST_ID", ""),
    }
    connection.request("POST", "/", base64.b64decode(event), headers)
    answer = connection.getresponse()
    body = answer.read()
    settle()
    result = {
        "status": answer.status,
        "body": body.decode(errors="replace")[: LONGEST_RESULT + 1],
        "error": answer.headers.get("x-sless-error") or answer.headers.get("x-sless-thrown"),
        "durationMs": (time.monotonic() - started) * 1000,
    }
    return f"{RESULT_MARK}{json.dumps(result)}"


if __name__ == "__main__":
    print(call_once(sys.argv[1], int(sys.argv[2]), os.environ["SLESS_EVENT"]))
