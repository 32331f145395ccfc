"""`handle(event)` and `handle(event, context)` of the sless API: JSON in, JSON out."""

from __future__ import annotations

import json
from typing import Any

import flask

from ..errors import report_failure
from ..exports import Export
from ..flask_view import app_around
from ..json_result import to_json
from ..loop import awaited
from ..settings import Settings
from ..signatures import argument_count, may_accept


class EventContext(dict[str, Any]):
    """Its method, path, query and headers read as keys or as attributes."""

    @property
    def raw_body(self) -> bytes:
        """Not a key, so that a handler can still return its context as JSON."""
        return flask.request.get_data()

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(name)


def can_call(function: Any) -> bool:
    return may_accept(function, argument_count(function))


def wrap(export: Export, settings: Settings) -> flask.Flask:
    function, count = export.value, argument_count(export.value)

    def view() -> flask.Response:
        try:
            event = json.loads(flask.request.get_data().strip() or "{}")
        except ValueError:
            return json_response({"error": "The body is not valid JSON."}, 400)
        try:
            return json_response(awaited(function(*(event, context())[:count])), 200)
        except BaseException as error:
            return json_response({"error": "The function failed."}, 500, report_failure(error, settings))

    return app_around(view, export, settings)


def context() -> EventContext:
    request = flask.request
    headers = {name.lower(): value for name, value in request.headers}
    return EventContext(
        method=request.method, path=request.path, query=request.args.to_dict(), headers=headers
    )


def json_response(value: Any, status: int, headers: dict[str, str] | None = None) -> flask.Response:
    return flask.Response(to_json(value), status, headers, mimetype="application/json")
