"""Serves an ASGI app with uvicorn, on the process's one event loop."""

from __future__ import annotations

import socket
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

from .diagnose import summary_of
from .errors import LoadError
from .host import Intercept
from .imports import runtime_imports
from .loop import awaited
from .request import ORIGINAL, Request, Rewrite, original_of, rewrite_for

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
AsgiApp = Callable[[Message, Receive, Send], Awaitable[None]]

# Only the caller can close an idle connection without losing a call that is on its way.
KEEP_ALIVE_SECONDS = 10**9


class MissingServerError(LoadError):
    kind = "dependency"


class AsgiServer:
    def __init__(self, listener: socket.socket, app: AsgiApp, intercept: Intercept, proxies: int) -> None:
        self.listener = listener
        self.app = app
        self.intercept = intercept
        self.proxies = proxies
        self.lifespan_error: BaseException | None = None
        self.lifespan_message = ""
        self.uvicorn = uvicorn_for(self.answer)

    def start(self) -> None:
        awaited(self.start_up())
        if self.uvicorn.started:
            return
        error = self.lifespan_error
        cause = summary_of(error) if error else self.lifespan_message.strip().rpartition("\n")[2]
        raise LoadError(f"The app's startup failed: {cause or 'it gave no reason'}") from error

    def stop(self) -> None:
        """Returns when the calls under way, and then the app's shutdown, have ended."""
        awaited(self.uvicorn.shutdown())

    async def start_up(self) -> None:
        self.uvicorn.lifespan = self.uvicorn.config.lifespan_class(self.uvicorn.config)
        await self.uvicorn.startup([self.listener])

    async def answer(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.run_lifespan(scope, receive, send)
            return
        request = request_of(scope)
        if reply := self.intercept(request):
            headers = [(name.encode(), value.encode()) for name, value in reply.headers]
            kind = "websocket.http" if scope["type"] == "websocket" else "http"
            await send({"type": f"{kind}.response.start", "status": reply.status, "headers": headers})
            await send({"type": f"{kind}.response.body", "body": reply.body})
            return
        scope[ORIGINAL] = original_of(request, self.proxies)
        rewrite = rewrite_for(request, is_mounted=True)
        await self.call(scope, receive, rewriting(rewrite, send) if rewrite else send)

    async def call(self, scope: Message, receive: Receive, send: Send) -> None:
        """Starlette raises again after its 500. uvicorn would then close a connection that the next call is on."""
        is_answered = False

        async def note_and_send(message: Message) -> None:
            nonlocal is_answered
            await send(message)
            is_answered = message["type"] == "http.response.body" and not message.get("more_body")

        try:
            await self.app(scope, receive, note_and_send)
        except Exception:
            if not is_answered:
                raise
            traceback.print_exc()

    async def run_lifespan(self, scope: Message, receive: Receive, send: Send) -> None:
        """uvicorn only logs why a startup failed, and the deploy has to say it."""

        async def note_and_send(message: Message) -> None:
            self.lifespan_message = message.get("message", "")
            await send(message)

        try:
            await self.app(scope, receive, note_and_send)
        except BaseException as error:
            self.lifespan_error = error
            raise


def rewriting(rewrite: Rewrite, send: Send) -> Send:
    def rewritten(name: bytes, value: bytes) -> list[bytes]:
        return [text.encode("latin-1") for text in rewrite(name.decode("latin-1"), value.decode("latin-1"))]

    async def rewrite_and_send(message: Message) -> None:
        headers = [tuple(rewritten(*header)) for header in message.get("headers", ())]
        await send({**message, "headers": headers} if headers else message)

    return rewrite_and_send


def uvicorn_for(app: AsgiApp) -> Any:
    with runtime_imports():
        try:
            import uvicorn
        except ModuleNotFoundError:
            raise MissingServerError(
                "This is an ASGI app, and the runtime has no server for it. "
                'Set handler_style to "asgi", so that a build adds one.'
            ) from None
        config = uvicorn.Config(
            app,
            interface="asgi3",
            ws="auto",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            backlog=4096,
            workers=1,
        )
        config.load()
        return uvicorn.Server(config)


def request_of(scope: Message) -> Request:
    headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in scope["headers"]]
    peer = scope["client"][0] if scope.get("client") else "127.0.0.1"
    return Request(scope.get("method", "GET"), scope["raw_path"].decode("latin-1"), headers, peer)
