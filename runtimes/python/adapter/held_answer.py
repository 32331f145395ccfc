"""Fission's router stops sending a body when the answer begins, and then drops the connection.

So an app that answers early has the rest of its body read for it first.
"""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Iterable
from io import BufferedReader, BytesIO
from typing import TYPE_CHECKING, Any

from gevent.pywsgi import Input
from sless_pywsgi import Environ, WsgiApp

if TYPE_CHECKING:
    from .asgi_server import AsgiApp, Message, Receive, Send

# The router reads once more after a body's last byte, and an answer that beats that read is cut off too.
ROUTER_PAUSE_SECONDS = 0.002


def holding_wsgi(app: WsgiApp) -> WsgiApp:
    def answer(environ: Environ, start: Any) -> Iterable[bytes]:
        body = environ["wsgi.input"]

        def start_response(*arguments: Any) -> Any:
            # A request for an upgrade has the bare socket as its input.
            if isinstance(body, Input) and (body.content_length or body.chunked_input):
                rest = body.read()
                body.rfile, body.content_length = BufferedReader(BytesIO(rest)), len(rest)
                body.position, body.chunked_input = 0, False
                time.sleep(ROUTER_PAUSE_SECONDS)
            return start(*arguments)

        return app(environ, start_response)

    return answer


def holding_asgi(app: AsgiApp) -> AsgiApp:
    async def answer(scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            upload = Upload(receive, send)
            receive, send = upload.receive, upload.send
        await app(scope, receive, send)

    return answer


class Upload:
    def __init__(self, receive: Receive, send: Send) -> None:
        self.servers_receive = receive
        self.servers_send = send
        self.unread: deque[Message] = deque()
        self.is_whole = self.needs_pause = False
        # An app may read in one task while it answers in another.
        self.reading = asyncio.Lock()

    async def read_ahead(self) -> None:
        async with self.reading:
            if not self.is_whole:
                self.unread.append(await self.servers_receive())
                self.is_whole = not self.unread[-1].get("more_body")
                self.needs_pause |= bool(self.unread[-1].get("body"))

    async def receive(self) -> Message:
        if not self.unread:
            await self.read_ahead()
        return self.unread.popleft() if self.unread else await self.servers_receive()

    async def send(self, message: Message) -> None:
        while not self.is_whole:
            await self.read_ahead()
        if self.needs_pause:
            self.needs_pause = False
            await asyncio.sleep(ROUTER_PAUSE_SECONDS)
        await self.servers_send(message)
