"""`(request)` with Flask's request, as on Google's functions. It returns what a Flask view does."""

from __future__ import annotations

from typing import Any

import flask

from ..exports import Export
from ..flask_view import app_around, body_of
from ..loop import awaited
from ..settings import Settings
from ..signatures import may_accept


def can_call(function: Any) -> bool:
    return may_accept(function, 1)


def wrap(export: Export, settings: Settings) -> flask.Flask:
    def view() -> Any:
        # The request itself and not Flask's proxy, so that another thread can read it too.
        proxy: Any = flask.request
        request = proxy._get_current_object()
        # Parsing a form would otherwise use up the bytes.
        request.get_data()
        return body_of(awaited(export.value(request)))

    return app_around(view, export, settings)
