"""The relay for Python. ../launch.sh has its contract.

Each call is one connection, so only its two heads are read.
"""

from __future__ import annotations

import contextlib
import hmac
import os
import re
import socket
import sys
import threading
import time
from io import BufferedReader
from urllib.parse import unquote_to_bytes

OWN_REQUEST = rb"(GET /health|POST /v2/specialize) "
NOT_PASSED_ON = (
    rb"(?im)^(host|connection|keep-alive|x-sless-(probe|invoker|call|path|cors|content-type)):.*\n"
)
LONGEST_HEAD = 256 * 1024
ROUTER_PAUSE_SECONDS = 0.002


def header(head: bytes, name: bytes) -> bytes | None:
    found = re.search(rb"(?im)^%s: *(.*)\r$" % name, head)
    return found[1] if found else None


def answer(status: bytes, body: bytes = b"") -> bytes:
    return b"HTTP/1.1 %s\r\nconnection: close\r\ncontent-length: %d\r\n\r\n%s" % (status, len(body), body)


def own_answer(head: bytes) -> bytes | None:
    """The answer to a request that is not for the server."""
    if hmac.compare_digest(header(head, b"x-sless-probe") or b"", probe_key):
        return answer(b"200 OK", report)
    if os.environb[b"SLESS_CALL_MARK"] in head.lower():
        return None if int(port) else answer(b"500 Internal Server Error", b"Internal Server Error")
    is_own = re.match(OWN_REQUEST, head) and not header(head, b"x-sless-call")
    return answer(b"200 OK" if is_own else b"421 Misdirected Request")


def request_head(head: bytes) -> bytes:
    """Undoes what the hops between the caller and the function did to a request."""
    spelled = header(head, b"x-sless-path") or b""
    kind = header(head, b"x-sless-content-type")
    caller = (header(head, b"x-forwarded-host") or header(head, b"host") or b"").split(b",")[0]

    def respell(path: re.Match[bytes]) -> bytes:
        is_same = unquote_to_bytes(spelled) == unquote_to_bytes(path[0])
        return spelled if is_same and not re.search(rb"[\s?#]", spelled) else path[0]

    kept = re.sub(NOT_PASSED_ON, b"", re.sub(rb"(?<= )[^ ?]+", respell, head, count=1))
    kept = re.sub(rb"(?im)^x-sless-cors-(?=access-control-)", b"", kept)
    if kind is not None:
        kept = re.sub(rb"(?im)^content-type:.*\n", b"", kept) + (kind and b"content-type: %s\r\n" % kind)
    connection = b"upgrade" if header(head, b"upgrade") else b"close"
    return b"%shost: %s\r\nconnection: %s\r\n\r\n" % (kept, caller, connection)


def response_head(head: bytes, wraps_cors: bool) -> bytes:
    if re.match(rb"\S+ 1", head):
        return head + b"\r\n"
    kept = re.sub(rb"(?im)^(connection|keep-alive):.*\n", b"", head)
    if wraps_cors:
        kept = re.sub(rb"(?im)^(?=access-control-)", b"x-sless-cors-", kept)
    return kept + b"connection: close\r\n\r\n"


def read_head(source: BufferedReader) -> bytes:
    """Returns a head without its empty line."""
    head = b""
    while (line := source.readline(LONGEST_HEAD - len(head))) != b"\r\n":
        if not line:
            raise ConnectionError
        head += line
    return head


class Answer:
    """The way back to the caller. It holds what it is given until so many bytes have been uploaded."""

    def __init__(self, client: socket.socket, awaited: int) -> None:
        self.client, self.awaited = client, awaited
        self.held: list[bytes] = []
        self.lock = threading.Lock()

    def write(self, chunk: bytes) -> None:
        """An empty chunk ends the answer."""
        with self.lock:
            self.held.append(chunk)
            self.flush()

    def note_upload(self, count: int) -> None:
        if self.awaited > 0:
            if count >= self.awaited:
                time.sleep(ROUTER_PAUSE_SECONDS)
            with self.lock:
                self.awaited -= count
                self.flush()

    def flush(self) -> None:
        while self.held and self.awaited <= 0:
            if chunk := self.held.pop(0):
                self.client.sendall(chunk)
            else:
                self.client.shutdown(socket.SHUT_WR)


def pass_response(server: socket.socket, client: Answer, wraps_cors: bool) -> None:
    with contextlib.suppress(OSError), server.makefile("rb") as source:
        while re.match(rb"\S+ 10[^1]", head := read_head(source)):
            client.write(response_head(head, wraps_cors))
        client.write(response_head(head, wraps_cors))
        while chunk := source.read1(65536):
            client.write(chunk)
    with contextlib.suppress(OSError):
        client.write(b"")


def pass_call(head: bytes, source: BufferedReader, client: socket.socket) -> None:
    with socket.socket(socket.AF_INET6 if b":" in host else socket.AF_INET) as server:
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server.connect((host, int(port)))
        server.sendall(request_head(head))
        wraps_cors = header(head, b"x-sless-cors") is not None
        length = header(head, b"content-length") if os.environ.get("SLESS_HOLDS_ANSWERS") else None
        way_back = Answer(client, int(length or 0))
        if way_back.awaited and header(head, b"expect"):
            client.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        responder = threading.Thread(target=pass_response, args=(server, way_back, wraps_cors))
        responder.start()
        with contextlib.suppress(OSError):
            while chunk := source.read1(65536):
                # The rest of an upload is still read, since closing on it could destroy the answer.
                with contextlib.suppress(OSError):
                    server.sendall(chunk)
                way_back.note_upload(len(chunk))
        with contextlib.suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)
        responder.join()


def serve(client: socket.socket) -> None:
    with contextlib.suppress(OSError), client, client.makefile("rb") as source:
        head = read_head(source)
        if own := own_answer(head):
            client.sendall(own)
            client.shutdown(socket.SHUT_WR)
            source.read()
        else:
            pass_call(head, source, client)


def listen(place: str) -> socket.socket:
    if not place.isdigit():
        return socket.create_server(place, family=socket.AF_UNIX, backlog=4096)
    both = socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both else socket.AF_INET
    listener = socket.create_server(("", int(place)), family=family, backlog=4096, dualstack_ipv6=both)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


threading.stack_size(256 * 1024)
listener = listen(sys.argv[1])
print("listening", flush=True)
accepted, _ = listener.accept()
print("called", flush=True)
host, port, probe_key, report = sys.stdin.buffer.readline().split(b" ", 3)
while True:
    threading.Thread(target=serve, args=(accepted,), daemon=True).start()
    accepted, _ = listener.accept()
