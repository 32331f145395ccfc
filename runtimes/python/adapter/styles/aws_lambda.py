"""AWS Lambda's `(event, context)`. The event is a function URL's, with the fields that payload 1.0 adds."""

from __future__ import annotations

import re
from types import SimpleNamespace
from typing import Any

from sless_pywsgi import WsgiApp

from ..cloud_handler import caller_of, cloud_app, reply_of
from ..cloud_request import CloudContext, CloudRequest
from ..exports import Export
from ..host import Reply
from ..json_result import to_json
from ..settings import Settings

TEXT_TYPE = re.compile(r"text/|application/([\w.-]+\+)?(json|xml|javascript)\b", re.IGNORECASE)
QUERY_COMPARED_TO_NONE = r"""queryStringParameters["']\]\)? *(is|is not|[!=]=) *None"""
DEFAULT = "$default"
PROTOCOL = "HTTP/1.1"


class LambdaContext(CloudContext):
    def __init__(self, request: CloudRequest, settings: Settings) -> None:
        super().__init__(request, settings)
        namespace = settings.get("function", {}).get("namespace", "")
        self.aws_request_id = request.id
        self.invoked_function_arn = f"arn:aws:lambda:sless:{namespace}:function:{self.function_name}"
        self.log_group_name = f"/aws/lambda/{self.function_name}"
        self.log_stream_name = self.function_version
        self.identity = SimpleNamespace(cognito_identity_id=None, cognito_identity_pool_id=None)
        self.client_context = None
        self.tenant_id = None


class Event(dict[str, Any]):
    """Payload 2.0 leaves an empty field out. Code for payload 1.0, or for Yandex, reads it all the same."""

    expects_no_query_as_none = False

    def __missing__(self, name: str) -> Any:
        if name == "queryStringParameters":
            return None if self.expects_no_query_as_none else {}
        if name in ("body", "pathParameters", "stageVariables"):
            return None
        raise KeyError(name)


def wrap(export: Export, settings: Settings) -> WsgiApp:
    call = caller_of(export.value)
    expects_none = export.source.mentions(QUERY_COMPARED_TO_NONE)

    def answer(request: CloudRequest) -> Reply:
        event = Event(event_of(request, settings.get("function", {})))
        event.expects_no_query_as_none = expects_none
        result = call(event, LambdaContext(request, settings))
        # To a function URL, a result without a status code is the body.
        is_response = isinstance(result, dict) and "statusCode" in result
        return reply_of(result if is_response else {"body": to_json(result)}, "application/json")

    return cloud_app(answer, settings, {})


def event_of(request: CloudRequest, function: dict[str, Any]) -> dict[str, Any]:
    headers = {name: ("; " if name == "cookie" else ",").join(each) for name, each in request.headers.items()}
    optional = {
        "cookies": [cookie for cookie in re.split(r";\s*", headers.get("cookie", "")) if cookie],
        "queryStringParameters": {name: ",".join(values) for name, values in request.query.items()},
        "pathParameters": request.variables,
    }
    is_text = TEXT_TYPE.match(request.header("content-type")) is not None
    return {
        "version": "2.0",
        "routeKey": DEFAULT,
        "rawPath": request.path,
        "rawQueryString": request.raw_query,
        "headers": headers,
        **{name: value for name, value in optional.items() if value},
        "httpMethod": request.method,
        "path": request.path,
        "resource": request.path,
        "multiValueHeaders": request.headers,
        "multiValueQueryStringParameters": request.query or None,
        "requestContext": request_context_of(request, function),
        **(request.body_fields(is_text) if request.body else {"isBase64Encoded": False}),
    }


def request_context_of(request: CloudRequest, function: dict[str, Any]) -> dict[str, Any]:
    time, epoch_ms = request.time, int(request.epoch * 1000)
    return {
        "accountId": function.get("namespace", ""),
        "apiId": function.get("name", ""),
        "domainName": request.host,
        "domainPrefix": request.host.partition(".")[0],
        "http": {"method": request.method, "path": request.path, "protocol": PROTOCOL, **request.identity},
        "requestId": request.id,
        "routeKey": DEFAULT,
        "stage": DEFAULT,
        "time": time,
        "timeEpoch": epoch_ms,
        "httpMethod": request.method,
        "path": request.path,
        "resourcePath": request.path,
        "protocol": PROTOCOL,
        "identity": request.identity,
        "requestTime": time,
        "requestTimeEpoch": epoch_ms,
    }
