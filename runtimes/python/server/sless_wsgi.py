"""A threaded WSGI server that keeps connections alive, which neither Python's nor Werkzeug's does.

Its only client is the engine, whose requests are well formed and always state their length.
"""

from __future__ import annotations

import io
import os
import socket
import sys
import threading
import traceback
from typing import BinaryIO, Callable, Iterable
from urllib.parse import unquote

Environ = dict[str, object]
Application = Callable[[Environ, Callable[..., object]], Iterable[bytes]]


def serve(listener: socket.socket, app: Application) -> None:
    try:
        while True:
            connection, _ = listener.accept()
            threading.Thread(target=converse, args=(connection, app), daemon=True).start()
    except Exception:
        # A process that cannot take connections has to be replaced.
        traceback.print_exc()
        os._exit(1)


def converse(connection: socket.socket, app: Application) -> None:
    with connection, connection.makefile("rb") as stream:
        try:
            while environ := read_request(stream):
                Reply(connection, is_head=environ["REQUEST_METHOD"] == "HEAD").send(app, environ)
        except (BrokenPipeError, ConnectionResetError):
            pass


def read_request(stream: BinaryIO) -> Environ | None:
    request_line = stream.readline().decode("latin-1")
    if not request_line:
        return None
    method, target, _ = request_line.split(" ")
    path, _, query = target.partition("?")
    headers: dict[str, str] = {}
    while line := stream.readline().decode("latin-1").rstrip("\r\n"):
        name, _, value = line.partition(": ")
        # With an underscore, a caller's header could pass for one that the platform sets.
        if "_" not in name:
            key = name.upper().replace("-", "_")
            headers[key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"] = value
    return {
        **headers,
        "REQUEST_METHOD": method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "REMOTE_ADDR": "127.0.0.1",
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "8888",
        "SERVER_PROTOCOL": "HTTP/1.1",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(stream.read(int(headers.get("CONTENT_LENGTH", 0)))),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }


class Reply:
    """One response. Its head is held back, so that it travels with the start of the body."""

    def __init__(self, connection: socket.socket, is_head: bool) -> None:
        self.connection = connection
        self.is_head = is_head
        self.is_chunked = False
        self.unsent = b""

    def send(self, app: Application, environ: Environ) -> None:
        body = app(environ, self.start)
        try:
            for chunk in body:
                self.write(chunk)
        finally:
            if hasattr(body, "close"):
                body.close()
        if rest := self.unsent + (b"0\r\n\r\n" if self.is_chunked else b""):
            self.connection.sendall(rest)

    def start(self, status: str, headers: list[tuple[str, str]], exc_info: object = None) -> object:
        has_body = not self.is_head and status[:3] not in ("204", "304")
        self.is_chunked = has_body and all(name.lower() != "content-length" for name, _ in headers)
        lines = [f"{name}: {value}" for name, value in headers if name.lower() != "transfer-encoding"]
        if self.is_chunked:
            lines.append("Transfer-Encoding: chunked")
        self.unsent = "\r\n".join([f"HTTP/1.1 {status}", *lines, "", ""]).encode("latin-1", "replace")
        return self.write

    def write(self, chunk: bytes) -> None:
        if chunk:
            framed = b"%x\r\n%b\r\n" % (len(chunk), chunk) if self.is_chunked else chunk
            self.connection.sendall(self.unsent + framed)
            self.unsent = b""
