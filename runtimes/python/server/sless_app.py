"""The Flask application around a handler, with the routes of Fission's Python image."""

from __future__ import annotations

import base64
import traceback
from typing import Any

from flask import Flask
from sless_entrypoint import Handler
from werkzeug.exceptions import InternalServerError
from werkzeug.wrappers import Response

METHODS = ["GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"]
# Carries the cause of a 500 to the engine, which keeps it from the caller.
FAILURE_HEADER = "X-Sless-Runtime-Failure"
LONGEST_FAILURE = 2000


class FunctionApp(Flask):
    def __init__(self) -> None:
        super().__init__("function", static_folder=None, root_path="/")
        self.handler: Handler = lambda: "No function is loaded yet."
        self.logger.setLevel("DEBUG")
        self.add_url_rule("/healthz", "health", lambda: "")
        for rule in ("/", "/<path:path>"):
            self.add_url_rule(rule, "function", self.call_handler, methods=METHODS)
        self.register_error_handler(InternalServerError, explain)

    def call_handler(self, path: str = "") -> Any:
        return self.handler()

    def _check_setup_finished(self, f_name: str) -> None:
        """Handlers may still add hooks after the engine's warm-up request."""


def explain(failure: InternalServerError) -> Response:
    response = failure.get_response()
    error = failure.original_exception
    if error is not None:
        lines = traceback.format_exception(type(error), error, error.__traceback__, limit=-3, chain=False)
        cause = f"The handler raised {type(error).__name__}.\n" + "".join(lines)[-LONGEST_FAILURE:]
        response.headers[FAILURE_HEADER] = base64.b64encode(cause.encode(errors="replace")).decode()
    return response
