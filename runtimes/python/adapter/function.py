"""The user's code as a host sees it: loaded, served and stopped."""

from __future__ import annotations

import gc
import json
import os
import socket
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import flask as hosts_flask
import sless_pywsgi

from .asgi_server import AsgiServer
from .diagnose import diagnose
from .errors import EntrypointError
from .files import enter_folder
from .held_answer import holding_wsgi
from .host import Host, LocalHost, Reply, text_reply
from .imports import use_packages
from .invoker import is_same_key
from .loop import wait_for_turn
from .marks import mark_output
from .request import Request
from .settings import Settings, build_warnings, read_settings
from .shutdown import exit_on_sigterm
from .wsgi_front import front

PROBE_HEADER = "x-sless-probe"
# These have always seen a request as it arrived, with no prefix.
UNMOUNTED_STYLES = ("fission", "event")
OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Imports make many objects and little garbage, so the collector runs seldom while they last."""
    usual = gc.get_threshold()
    raised = (OBJECTS_BETWEEN_COLLECTIONS, *usual[1:])
    gc.set_threshold(*raised)
    try:
        yield
    finally:
        # This moves what the imports made to the oldest generation, so the first call does not wait for a search of it.
        gc.freeze()
        gc.unfreeze()
        # The code may have set its own.
        if gc.get_threshold() == raised:
            gc.set_threshold(*usual)


class Function:
    def __init__(self) -> None:
        self.settings: Settings = {}
        self.style: str | None = None
        self.app: Any = None
        self.warnings: list[str] = []
        self.error: dict[str, Any] | None = None
        self.host: Host = LocalHost()
        self.server: sless_pywsgi.Server | AsgiServer | None = None
        try:
            with seldom_collecting():
                self.load()
        except BaseException as error:
            self.fail(error)

    def load(self) -> None:
        self.settings = read_settings()
        if self.settings["env"].get("SLESS_LOG_IDS") != "off":
            mark_output(self.settings)
        os.environ.update(self.settings["env"])
        threading.stack_size(sless_pywsgi.THREAD_STACK_BYTES)
        enter_folder()
        self.warnings += build_warnings() + use_packages()
        # The styles import Flask, which by now is the one that the code pins.
        from .load import load_app

        self.style, self.app = load_app(self.settings, self.warnings)

    def fail(self, error: BaseException) -> None:
        # Fission's server stops by raising, wherever it happens to be, an exit that carries the signal.
        if isinstance(error, SystemExit) and hasattr(error, "signo"):
            raise error
        self.error = diagnose(error, self.settings)
        print(f"The function did not load: {self.error['message']}", file=sys.stderr)
        if not isinstance(error, EntrypointError):
            traceback.print_exc()

    def report(self) -> dict[str, Any]:
        """The `ProbeAnswer`."""
        found = {"style": self.style, "warnings": self.warnings, "error": self.error}
        return {
            "version": self.settings.get("version"),
            **{key: value for key, value in found.items() if value},
        }

    def serve(self, listener: socket.socket, host: Host | None = None, holds_answers: bool = False) -> None:
        """Returns once calls are taken, on other threads. A failure to start is kept as a load error."""
        self.host = host or self.host
        if self.style == "asgi":
            try:
                server = AsgiServer(
                    listener, self.app, self.intercept, self.host.proxies, self.invoker_key, holds_answers
                )
                server.start()
                self.server = server
            except Exception as error:
                self.fail(error)
        if not self.server:
            app = self.wsgi_app()
            self.server = sless_pywsgi.Server(listener, holding_wsgi(app) if holds_answers else app)
            self.server.start()
        exit_on_sigterm(self.stop, self.host.linger_seconds)

    def stop(self) -> None:
        if self.server:
            self.server.stop()

    def wsgi_app(self) -> sless_pywsgi.WsgiApp:
        proxies = None if self.style in UNMOUNTED_STYLES else self.host.proxies
        return front(self.app, self.intercept, proxies, self.invoker_key)

    @property
    def invoker_key(self) -> str | None:
        return self.settings.get("invokerKey")

    def intercept(self, request: Request) -> Reply | None:
        if status := self.host.own_status(request):
            # A caller that is turned away must not come back on the same connection.
            return text_reply(200, "ok") if status == 200 else text_reply(status, "", {"Connection": "close"})
        offered = request.header(PROBE_HEADER)
        if offered and is_same_key(offered, self.settings.get("probeKey")):
            # A late answer tells the platform that calls would wait too. An ASGI app's is given on the loop itself.
            if self.style != "asgi":
                wait_for_turn()
            return Reply(200, [("Content-Type", "application/json")], json.dumps(self.report()).encode())
        return text_reply(500, "Internal Server Error") if self.error else None

    def __call__(self) -> Any:
        """Answers as a Flask view, for a custom image whose server could not be replaced."""
        if self.style == "asgi" and not self.error:
            self.fail(
                EntrypointError("An ASGI app needs Fission's own Python server, and this image has another.")
            )
        request = hosts_flask.request
        path = quote(request.path)
        environ = {**request.environ, "RAW_URI": path, sless_pywsgi.RAW_HEADERS: list(request.headers)}
        environ.setdefault("REMOTE_ADDR", "127.0.0.1")
        return hosts_flask.Response.from_app(self.wsgi_app(), environ)
