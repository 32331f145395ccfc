"""Serves an ASGI app with uvicorn, on the process's one event loop."""

from __future__ import annotations

import asyncio
import socket
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

from .call import Call, cause_of, note_thrown
from .diagnose import summary_of
from .errors import LoadError
from .frameworks import note_handled_error
from .held_answer import holding_asgi
from .host import Intercept, Reply, text_reply
from .imports import runtime_imports
from .invoker import awaited_work, begin_call
from .loop import awaited
from .request import ORIGINAL, Request, Rewrite, original_of, rewrite_for

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
AsgiApp = Callable[[Message, Receive, Send], Awaitable[None]]

# Only the caller can close an idle connection without losing a call that is on its way.
KEEP_ALIVE_SECONDS = 10**9
BARE_FAILURE = text_reply(500, "Internal Server Error", {"Content-Length": "21"})


class MissingServerError(LoadError):
    kind = "dependency"


class AsgiServer:
    def __init__(
        self,
        listener: socket.socket,
        app: AsgiApp,
        intercept: Intercept,
        proxies: int,
        invoker_key: str | None,
        holds_answers: bool,
    ) -> None:
        self.listener = listener
        self.app = app
        self.intercept = intercept
        self.proxies = proxies
        self.invoker_key = invoker_key
        self.lifespan_error: BaseException | None = None
        self.lifespan_message = ""
        self.uvicorn = uvicorn_for(holding_asgi(self.answer) if holds_answers else self.answer)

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
            await send_reply(reply, scope, send)
            return
        if work := awaited_work(request):
            await send_reply(await asyncio.wrap_future(work), scope, send)
            return
        scope[ORIGINAL] = original_of(request, self.proxies)
        if rewrite := rewrite_for(request, is_mounted=True):
            send = rewriting(rewrite, send)
        call = begin_call(request, self.invoker_key)
        try:
            await self.call(scope, receive, reporting(call, send) if call else send)
        finally:
            if call:
                call.end()

    async def call(self, scope: Message, receive: Receive, send: Send) -> None:
        """Starlette raises again after its 500. uvicorn would then close a connection that the next call is on."""
        has_begun = is_answered = False

        async def note_and_send(message: Message) -> None:
            nonlocal has_begun, is_answered
            has_begun = True
            await send(message)
            is_answered = message["type"] == "http.response.body" and not message.get("more_body")

        try:
            await self.app(scope, receive, note_and_send)
        except Exception as error:
            if scope["type"] != "http" or (has_begun and not is_answered):
                raise
            note_thrown(cause_of(error))
            traceback.print_exc()
            if not has_begun:
                await send_reply(BARE_FAILURE, scope, send)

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


async def send_reply(reply: Reply, scope: Message, send: Send) -> None:
    headers = [(name.encode(), value.encode()) for name, value in reply.headers]
    kind = "websocket.http" if scope["type"] == "websocket" else "http"
    await send({"type": f"{kind}.response.start", "status": reply.status, "headers": headers})
    await send({"type": f"{kind}.response.body", "body": reply.body})


def reporting(call: Call, send: Send) -> Send:
    async def report_and_send(message: Message) -> None:
        call.finish_lines()
        if message["type"] == "http.response.start":
            # Starlette sends its 500 from the clause that caught the error.
            if message["status"] >= 500:
                note_handled_error()
            if added := [(name.encode(), value.encode()) for name, value in call.head(message["status"])]:
                message = {**message, "headers": [*message.get("headers", ()), *added]}
        await send(message)

    return report_and_send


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
