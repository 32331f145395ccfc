"""`(event, context)` as Yandex Cloud Functions call it over HTTPS."""

from __future__ import annotations

import re
from typing import Any

from sless_pywsgi import WsgiApp

from ..cloud_handler import caller_of, cloud_app, reply_of
from ..cloud_request import CloudContext, CloudRequest
from ..exports import Export
from ..host import Reply
from ..settings import Settings

JSON_TYPE = re.compile(r"application/json\b", re.IGNORECASE)
RESULT_KEYS = {"statusCode", "headers", "multiValueHeaders", "cookies", "body", "isBase64Encoded"}


class YandexContext(CloudContext):
    def __init__(self, request: CloudRequest, settings: Settings) -> None:
        super().__init__(request, settings)
        self.request_id = request.id
        self.function_folder_id = settings.get("function", {}).get("namespace", "")
        # As for a function that has no service account.
        self.token = None


def wrap(export: Export, settings: Settings) -> WsgiApp:
    call = caller_of(export.value)

    def answer(request: CloudRequest) -> Reply:
        is_raw = "raw" in request.query.get("integration", ())
        event = request.body.decode(errors="replace") if is_raw else event_of(request)
        result = call(event, YandexContext(request, settings))
        is_response = not is_raw and isinstance(result, dict) and not RESULT_KEYS.isdisjoint(result)
        is_text = is_response or isinstance(result, str)
        content_type = "text/plain; charset=utf-8" if is_text else "application/json"
        return reply_of(result if is_response else {"body": result}, content_type, lists_win=True)

    # Yandex also sends the error and its stack, which here are for the function's owner alone.
    return cloud_app(answer, settings, {"X-Function-Error": "true"})


def event_of(request: CloudRequest) -> dict[str, Any]:
    headers = {"-".join(map(str.capitalize, name.split("-"))): each for name, each in request.headers.items()}
    is_json = JSON_TYPE.match(request.header("content-type")) is not None
    return {
        "httpMethod": request.method,
        "url": request.path + (f"?{request.raw_query}" if request.raw_query else ""),
        "path": request.path,
        "headers": {name: values[-1] for name, values in headers.items()},
        "multiValueHeaders": headers,
        "queryStringParameters": {name: values[-1] for name, values in request.query.items()},
        "multiValueQueryStringParameters": request.query,
        "params": request.variables,
        "multiValueParams": {name: [value] for name, value in request.variables.items()},
        "pathParams": request.variables,
        "requestContext": {
            "identity": request.identity,
            "httpMethod": request.method,
            "requestId": request.id,
            "requestTime": request.time,
            "requestTimeEpoch": int(request.epoch),
        },
        **request.body_fields(is_json or not request.body),
    }
