"""Runs a WSGI app as one call, which lasts until its body has been closed."""

from __future__ import annotations

import traceback
from collections.abc import Iterable, Iterator
from typing import Any

from sless_pywsgi import Environ, WsgiApp

from .call import Call, cause_of, note_thrown

BARE_FAILURE = b"Internal Server Error"


def run_call(call: Call, app: WsgiApp, environ: Environ, start: Any) -> Iterable[bytes]:
    def start_response(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        if exc_info and exc_info[1]:
            note_thrown(cause_of(exc_info[1]))
        added = call.head(int(status[:3]))
        # The work runs on this connection's thread, and another call must not wait behind it.
        if call.outcome:
            added.append(("Connection", "close"))
        return start(status, [*headers, *added], exc_info)

    try:
        body = app(environ, start_response)
    except Exception as error:
        body = failed(error, start_response)
    # The server gives a list a Content-Length.
    if isinstance(body, (list, tuple)) and not hasattr(body, "close"):
        call.end()
        return body
    return (SizedBody if hasattr(body, "__len__") else Body)(call, body, start_response)


def failed(error: Exception, start: Any) -> list[bytes]:
    """If the answer has begun, `start` raises the error again, and the server breaks the answer off."""
    headers = [("Content-Type", "text/plain; charset=utf-8"), ("Content-Length", str(len(BARE_FAILURE)))]
    start("500 Internal Server Error", headers, (type(error), error, error.__traceback__))
    traceback.print_exc()
    return [BARE_FAILURE]


class Body:
    def __init__(self, call: Call, chunks: Any, start: Any) -> None:
        self.call = call
        self.chunks = chunks
        self.start = start

    def __iter__(self) -> Iterator[bytes]:
        try:
            for chunk in self.chunks:
                self.call.finish_lines()
                yield chunk
            self.call.finish_lines()
        except Exception as error:
            yield from failed(error, self.start)

    def close(self) -> None:
        try:
            if hasattr(self.chunks, "close"):
                self.chunks.close()
        except Exception as error:
            note_thrown(cause_of(error))
            traceback.print_exc()
        finally:
            self.call.end()


class SizedBody(Body):
    def __len__(self) -> int:
        return len(self.chunks)
