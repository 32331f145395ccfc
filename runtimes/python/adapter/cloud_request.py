"""The parts of a request, in the forms that Lambda's and Yandex's events and contexts share."""

from __future__ import annotations

import base64
import contextlib
import time
import uuid
from collections.abc import Iterable
from email.utils import formatdate
from typing import Any
from urllib.parse import parse_qsl

from sless_pywsgi import Environ

from .request import ORIGINAL, Original
from .settings import Settings

PATH_VARIABLE = "x-fission-params-"

Lists = dict[str, list[str]]


class CloudRequest:
    def __init__(self, environ: Environ) -> None:
        original: Original = environ[ORIGINAL]
        self.epoch = time.time()
        self.method: str = environ["REQUEST_METHOD"]
        self.host = original.host
        self.path = original.path
        self.source_ip = original.client
        self.raw_query: str = environ["QUERY_STRING"]
        self.query = grouped(parse_qsl(self.raw_query, keep_blank_values=True))
        self.headers = grouped(original.headers)
        self.id = self.header("x-request-id") or str(uuid.uuid4())
        self.body: bytes = environ["wsgi.input"].read()
        self.variables = {
            name.removeprefix(PATH_VARIABLE): value.encode("latin-1").decode(errors="replace")
            for name, value in original.headers
            if name.startswith(PATH_VARIABLE)
        }

    def header(self, name: str) -> str:
        return self.headers.get(name, [""])[0]

    @property
    def time(self) -> str:
        """In the Common Log Format, whatever locale the user's code has set."""
        _, day, month, year, clock, _ = formatdate(self.epoch, usegmt=True).split()
        return f"{day}/{month}/{year}:{clock} +0000"

    @property
    def identity(self) -> dict[str, str]:
        return {"sourceIp": self.source_ip, "userAgent": self.header("user-agent")}

    def body_fields(self, is_text: bool) -> dict[str, Any]:
        """Text that is not UTF-8 is encoded too, since its bytes would be lost."""
        if is_text:
            with contextlib.suppress(UnicodeDecodeError):
                return {"body": self.body.decode(), "isBase64Encoded": False}
        return {"body": base64.b64encode(self.body).decode(), "isBase64Encoded": True}


class CloudContext:
    """The fields that both clouds' contexts have."""

    def __init__(self, request: CloudRequest, settings: Settings) -> None:
        function = settings.get("function", {})
        self.function_name = function.get("name", "")
        self.function_version = settings["version"]
        self.memory_limit_in_mb = str(function.get("memoryMb", ""))
        self._deadline = request.epoch + function.get("timeoutSec", 0)

    def get_remaining_time_in_millis(self) -> int:
        return max(int((self._deadline - time.time()) * 1000), 0)


def grouped(pairs: Iterable[tuple[str, str]]) -> Lists:
    lists: Lists = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return lists
