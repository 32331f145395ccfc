"""The handler styles. Each module turns the user's export into a WSGI app, or for `asgi` an ASGI one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ..exports import Export
from ..settings import Settings
from . import asgi, aws_lambda, event, fission, http, wsgi, yandex


class Style(NamedTuple):
    can_call: Callable[[Any], bool]
    wrap: Callable[[Export, Settings], Any]
    needs: str


STYLES = {
    "fission": Style(fission.can_call, fission.wrap, "a function of no argument, or of (context)"),
    "event": Style(event.can_call, event.wrap, "a function of (event) or (event, context)"),
    "http": Style(http.can_call, http.wrap, "a function of (request)"),
    "wsgi": Style(wsgi.can_call, wsgi.wrap, "an app that takes (environ, start_response)"),
    "asgi": Style(asgi.can_call, asgi.wrap, "an async app that takes (scope, receive, send)"),
    "lambda": Style(event.can_call, aws_lambda.wrap, "a function of (event, context)"),
    "yandex": Style(event.can_call, yandex.wrap, "a function of (event, context)"),
}
