"""The Flask app around a plain function, which gives it `flask.request` and its `templates/`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import flask
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Rule

from .errors import report_failure
from .exports import Export
from .files import ROOT
from .settings import Settings


class FunctionApp(flask.Flask):
    def _check_setup_finished(self, f_name: str) -> None:
        """A handler reaches its app only during a call, and may add hooks then."""


def app_around(view: Callable[[], Any], export: Export, settings: Settings) -> flask.Flask:
    """Every method and path goes to the view."""
    beside = export.source.path.parent
    root = beside if (beside / "templates").is_dir() else ROOT
    app = FunctionApp("function", static_folder=None, root_path=str(root))
    app.logger.setLevel("DEBUG")
    app.url_map.merge_slashes = False

    def answer(path: str = "") -> flask.Response:
        try:
            return flask.make_response(view())
        except HTTPException:
            # This is how flask.abort() answers.
            raise
        except BaseException as error:
            headers = report_failure(error, settings)
            return flask.Response("Internal Server Error", 500, headers, mimetype="text/plain")

    for rule in ("/", "/<path:path>"):
        app.url_map.add(Rule(rule, endpoint="function"))
    app.view_functions["function"] = answer
    return app


def body_of(value: Any) -> Any:
    """Fills in for the values that Flask refuses."""
    if value is None:
        return ""
    return flask.jsonify(value) if isinstance(value, (int, float)) else value
