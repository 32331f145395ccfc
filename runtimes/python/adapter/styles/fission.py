"""`main()` and `handler(context)`, which return what Flask accepts or `{status, body, headers}`."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import flask

from ..exports import Export
from ..flask_view import app_around, body_of
from ..loop import awaited
from ..settings import Settings
from ..signatures import CONTEXT_NAMES, REQUEST_NAMES, may_accept, parameter_names, positional


class RequestContext(SimpleNamespace):
    """For a parameter named `request`, which its function may take for either a context or a request."""

    def __getattr__(self, name: str) -> Any:
        return getattr(flask.request, name)


def takes_context(function: Any) -> bool:
    """Fission passes nothing, so `main(name="world")` must keep its default."""
    first = next(iter(positional(function)), None)
    return first is not None and (first.default is first.empty or first.name in CONTEXT_NAMES)


def can_call(function: Any) -> bool:
    return may_accept(function, int(takes_context(function)))


def wrap(export: Export, settings: Settings) -> flask.Flask:
    function = export.value
    arguments = []
    if takes_context(function):
        kind = RequestContext if parameter_names(function)[0] in REQUEST_NAMES else SimpleNamespace
        arguments.append(kind(request=flask.request))
    return app_around(lambda: response_of(awaited(function(*arguments))), export, settings)


def response_of(result: Any) -> Any:
    if is_envelope(result):
        return body_of(result.get("body")), result.get("status", 200), result.get("headers") or {}
    return body_of(result)


def is_envelope(value: Any) -> bool:
    if not isinstance(value, dict) or not value.keys() <= {"body", "status", "headers"}:
        return False
    status = value.get("status", 200)
    return ("body" in value or "status" in value) and isinstance(status, int) and 200 <= status <= 599
