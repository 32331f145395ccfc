"""How a Lambda or Yandex handler is called, and how its result becomes a response."""

from __future__ import annotations

import base64
import logging
import re
from collections.abc import Callable, Iterable
from typing import Any

from sless_pywsgi import Environ, WsgiApp

from .cloud_request import CloudRequest
from .errors import report_failure
from .host import Reply, text_reply
from .json_result import to_json
from .loop import awaited
from .settings import Settings
from .signatures import argument_count
from .wsgi_front import send

FRAMING = ("content-length", "transfer-encoding", "connection")
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def cloud_app(
    answer: Callable[[CloudRequest], Reply], settings: Settings, on_failure: dict[str, str]
) -> WsgiApp:
    # Both clouds give the root logger a handler, and code written for them only sets its level.
    logging.basicConfig(format="[%(levelname)s] %(message)s")

    def app(environ: Environ, start: Any) -> Iterable[bytes]:
        try:
            reply = answer(CloudRequest(environ))
        except BaseException as error:
            reply = text_reply(
                502, "Internal Server Error", {**on_failure, **report_failure(error, settings)}
            )
        return send(reply, start)

    return app


def caller_of(handler: Any) -> Callable[[Any, Any], Any]:
    count = argument_count(handler)
    return lambda event, context: awaited(handler(*(event, context)[:count]))


def reply_of(result: dict[str, Any], default_type: str, *, lists_win: bool = False) -> Reply:
    """With `lists_win`, as on Yandex, `multiValueHeaders` replaces the same in `headers`. Lambda merges them."""
    headers = headers_of(result, lists_win)
    body = bytes_of(result.get("body"), result.get("isBase64Encoded") is True)
    if body:
        headers.setdefault("content-type", [default_type])
    pairs = [(name, value) for name, values in headers.items() if name not in FRAMING for value in values]
    for name, value in pairs:
        if not HEADER_NAME.fullmatch(name) or re.search("[\r\n\0]", value):
            raise ValueError(f"The handler's header {name!r} is not valid in HTTP.")
    return Reply(status_of(result.get("statusCode", 200)), pairs, body)


def status_of(code: Any) -> int:
    text = str(int(code)) if isinstance(code, int) else str(code)
    if not re.fullmatch("[2-5][0-9][0-9]", text):
        raise ValueError(f"The handler's statusCode is {code!r}. Give a number from 200 to 599.")
    return int(text)


def headers_of(result: dict[str, Any], lists_win: bool) -> dict[str, list[str]]:
    """Libraries give a header in several of a result's fields, to suit any caller, and it is sent once."""
    single, lists = (result.get(field) or {} for field in ("headers", "multiValueHeaders"))
    replaced = {name.lower() for name in lists} if lists_win else set()
    kept = [(name, value) for name, value in single.items() if name.lower() not in replaced]
    headers: dict[str, list[str]] = {}
    for name, values in [*kept, *lists.items(), ("set-cookie", result.get("cookies"))]:
        earlier = headers.get(name.lower(), [])
        headers[name.lower()] = earlier + [text for text in texts_of(values) if text not in earlier]
    return {name: texts for name, texts in headers.items() if texts}


def texts_of(values: Any) -> list[str]:
    """A value such as `True` is sent as JSON spells it."""
    each = values if isinstance(values, (list, tuple)) else [values]
    return [to_json(value) if isinstance(value, bool) else str(value) for value in each if value is not None]


def bytes_of(body: Any, is_base64: bool) -> bytes:
    if body is None:
        return b""
    if not isinstance(body, (str, bytes)):
        return to_json(body).encode()
    # `base64.b64encode` gives bytes, which both clouds take for its text.
    if is_base64:
        return base64.b64decode(body)
    return body.encode() if isinstance(body, str) else body
