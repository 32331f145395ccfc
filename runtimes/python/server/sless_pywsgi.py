"""Serves WSGI with gevent's server, the one that Fission's image has, on real threads and without patching.

Stored adapters use the local engine's copy of this module, so its public names must keep their meaning.
"""

from __future__ import annotations

import contextlib
import os
import socket
import threading
import time
import traceback
from _thread import start_new_thread
from collections.abc import Callable, Iterable, Iterator
from types import SimpleNamespace
from typing import Any, BinaryIO

from gevent import pywsgi

Environ = dict[str, Any]
WsgiApp = Callable[[Environ, Any], Iterable[bytes]]

# The request's headers as they came, including those with an underscore, which WSGI must leave out.
RAW_HEADERS = "sless.headers"
# What a main thread has. Numerical libraries overflow less, and musl's default is far less.
THREAD_STACK_BYTES = 8 * 1024 * 1024
# With this many threads, the failure to start another is taken for a crowd that will pass.
MANY_THREADS = 128
# Fission's router allows this much for all of a request's headers.
MOST_HEADER_BYTES = 1024 * 1024

BASE_ENVIRON = {
    "REMOTE_ADDR": "127.0.0.1",
    "SERVER_NAME": "localhost",
    "SERVER_PORT": "8888",
    "wsgi.multithread": True,
}

# The gateway limits a URL's length, and allows more than gevent's 8 KB.
vars(pywsgi)["MAX_REQUEST_LINE"] = 65536


class Server:
    def __init__(self, listener: socket.socket, app: WsgiApp) -> None:
        threading.stack_size(THREAD_STACK_BYTES)
        self.listener = listener
        # Only its handling of one connection is used: its own loop would run one call at a time.
        factory: Any = pywsgi.WSGIServer
        self.http = factory(listener, app, spawn=None, handler_class=Handler, environ=BASE_ENVIRON)
        self.http.calls = set()

    def start(self) -> None:
        # This is a real thread even if the user's code has had gevent patch `threading`. Its calls are then greenlets.
        start_new_thread(self.accept_all, ())

    def stop(self) -> None:
        """Returns when no call is under way."""
        while self.http.calls:
            time.sleep(0.05)

    def serve_connection(self, connection: socket.socket, address: object) -> None:
        if connection.family != socket.AF_UNIX:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The user's code may have set a default timeout, which would end idle connections.
        connection.settimeout(None)
        self.http.handle(connection, address)
        # Closing does nothing while the request's input is referred to, as it is by a traceback that was kept.
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    def accept_all(self) -> None:
        try:
            # Made anew, so that it is of the patched kind too.
            listener = socket.socket(fileno=os.dup(self.listener.fileno()))
            listener.settimeout(None)
            while True:
                self.start_thread(*listener.accept())
        except Exception:
            # A process that cannot take connections has to be replaced.
            traceback.print_exc()
            os._exit(1)

    def start_thread(self, connection: socket.socket, address: object) -> None:
        while True:
            try:
                threading.Thread(
                    target=self.serve_connection, args=(connection, address), daemon=True
                ).start()
                return
            except RuntimeError:
                if threading.active_count() < MANY_THREADS:
                    raise
                time.sleep(0.05)


class RequestHeaders:
    """Stands in for the parser of emails that gevent reads headers with, which takes as long as all of Flask."""

    def __init__(self, stream: BinaryIO) -> None:
        # gevent refuses the request if this is not empty.
        self.status = ""
        self.pairs: list[tuple[str, str]] = []
        self.firsts: dict[str, str] = {}
        room = MOST_HEADER_BYTES
        while (line := stream.readline(room)) != b"\r\n":
            room -= len(line)
            name, colon, value = line.decode("latin-1").partition(":")
            if not colon or not value.endswith("\n"):
                self.status = "The headers are malformed or too long."
                return
            # A bare `strip` would also take the last byte of some UTF-8 characters.
            value = value.strip(" \t\r\n")
            self.pairs.append((name, value))
            self.firsts.setdefault(name.lower(), value)

    def get(self, name: str, default: str | None = None) -> str | None:
        return self.firsts.get(name.lower(), default)

    getheader = get

    @property
    def typeheader(self) -> str | None:
        return self.firsts.get("content-type")

    def __delitem__(self, name: str) -> None:
        del self.firsts[name]


class Handler(pywsgi.WSGIHandler):
    """Accepts what other servers accept from an app, and keeps clear of gevent's event loop."""

    server: Any
    socket: Any
    result: Any
    headers: Any

    def MessageClass(self, stream: Any, *_: object) -> Any:
        return RequestHeaders(stream)

    def _headers(self) -> Iterator[tuple[str, str]]:
        for name, value in self.headers.pairs:
            key = name.upper()
            if "_" not in key and key not in ("CONTENT-TYPE", "CONTENT-LENGTH"):
                yield f"HTTP_{key.replace('-', '_')}", value

    def get_environ(self) -> Environ:
        environ = super().get_environ()
        environ["RAW_URI"] = environ["REQUEST_URI"] = self.path
        environ[RAW_HEADERS] = self.headers.pairs
        return environ

    def handle_one_response(self) -> None:
        self.server.calls.add(self)
        self.body_length = 0
        try:
            super().handle_one_response()
        finally:
            self.server.calls.discard(self)

    def start_response(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        is_empty = status[:3] in ("204", "304")
        framing = ("transfer-encoding", "content-length") if is_empty else ("transfer-encoding",)
        kept = [(name, in_latin1(str(value))) for name, value in headers if name.lower() not in framing]
        return super().start_response(status, kept, exc_info)

    def finalize_headers(self) -> None:
        super().finalize_headers()
        if self.command == "HEAD":
            self.response_use_chunked = False

    def process_result(self) -> None:
        if self.command == "HEAD":
            # A generator gives its status only when asked for a chunk, and may never end.
            self.write(next(filter(None, self.result), b""))
            return
        super().process_result()
        # The caller would otherwise wait for the rest, or take the excess for the next answer.
        if self.provided_content_length and int(self.provided_content_length) != self.body_length:
            self.close_connection = True

    def write(self, data: bytes) -> None:
        if self.command == "HEAD" or self.code in (204, 304):
            data = b""
        self.body_length += len(data)
        if self.headers_sent:
            super().write(data)
            return
        # The head travels with the start of the body, which spares the gateway a stream for each short answer.
        connection, parts = self.socket, list[bytes]()
        self.socket = SimpleNamespace(sendall=parts.append)
        try:
            super().write(data)
        finally:
            self.socket = connection
        connection.sendall(b"".join(parts))

    def handle_error(self, *_: Any) -> None:
        traceback.print_exc()
        if self.headers_sent:
            self.close_connection = True
            return
        body = b"Internal Server Error"
        headers = [("Content-Type", "text/plain; charset=utf-8"), ("Content-Length", str(len(body)))]
        self.start_response("500 Internal Server Error", headers)
        self.write(body)

    def log_request(self) -> None:
        """The gateway records calls, and the log is the function's own."""


def in_latin1(text: str) -> str:
    return text.encode("latin-1", "replace").decode("latin-1")
