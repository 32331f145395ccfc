"""The Flask app around a plain function, which gives it `flask.request` and its `templates/`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import flask
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Rule

from .errors import report_failure
from .exports import Export
from .files import ROOT
from .settings import Settings


class RootRouter:
    """Stands in for werkzeug's router on the path `/`, where it would take a fifth of a short call to find one rule."""

    def __init__(self, rule: Rule, make_router: Callable[[], Any]) -> None:
        self.rule = rule
        self.make_router = make_router

    def match(self, **_: object) -> tuple[Rule, dict[str, str]]:
        return self.rule, {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self.make_router(), name)


class FunctionApp(flask.Flask):
    """Every method and path goes to the view."""

    def __init__(self, root: Path, view: Callable[..., Any]) -> None:
        super().__init__("function", static_folder=None, root_path=str(root))
        self.logger.setLevel("DEBUG")
        self.url_map.merge_slashes = False
        self.root_rule = Rule("/", endpoint="function")
        self.url_map.add(self.root_rule)
        self.url_map.add(Rule("/<path:path>", endpoint="function"))
        self.view_functions["function"] = view

    def create_url_adapter(self, request: Any) -> Any:
        if request is None or self.needs_router(request):
            return super().create_url_adapter(request)
        return RootRouter(self.root_rule, partial(super().create_url_adapter, request))

    def needs_router(self, request: flask.Request) -> bool:
        # The router also refuses WebSockets and untrusted hosts. Before 2.2, Flask's `url_for` assigns to it.
        return (
            request.path != "/"
            or "HTTP_UPGRADE" in request.environ
            or self.config.get("TRUSTED_HOSTS") is not None
            or not hasattr(self, "url_for")
        )

    def _check_setup_finished(self, f_name: str) -> None:
        """A handler reaches its app only during a call, and may add hooks then."""


def app_around(view: Callable[[], Any], export: Export, settings: Settings) -> flask.Flask:
    def answer(path: str = "") -> flask.Response:
        try:
            return app.make_response(view())
        except HTTPException:
            # This is how flask.abort() answers.
            raise
        except BaseException as error:
            headers = report_failure(error, settings)
            return flask.Response("Internal Server Error", 500, headers, mimetype="text/plain")

    beside = export.source.path.parent
    app = FunctionApp(beside if (beside / "templates").is_dir() else ROOT, answer)
    return app


def body_of(value: Any) -> Any:
    """Fills in for the values that Flask refuses."""
    if value is None:
        return ""
    return flask.jsonify(value) if isinstance(value, (int, float)) else value
