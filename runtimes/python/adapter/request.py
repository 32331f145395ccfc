"""A request's head as it arrived, and as its caller sent it before the platform's proxies passed it on."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

PREFIX_HEADER = "x-forwarded-prefix"
RAW_PATH_HEADER = "x-sless-path"
EVENT_TYPE = "application/vnd.sless.event"
EVENT_TYPE_HEADER = "x-sless-content-type"
# Fission's internal router strips CORS headers, so they cross it behind this prefix if the gateway sends this header.
CORS_HEADER = "x-sless-cors"
CORS_PREFIX = "x-sless-cors-"
PREFLIGHT_HEADER = "access-control-request-method"
CARRIED_PREFLIGHT_HEADER = CORS_PREFIX + PREFLIGHT_HEADER
# These are addressed to the handler. The platform's other headers are addressed to the adapter.
DELIVERY_HEADERS = ("x-sless-attempt", "x-sless-message-id", "x-sless-queue")
# Where a WSGI style finds the `Original`.
ORIGINAL = "sless.request"

Headers = list[tuple[str, str]]
Rewrite = Callable[[str, str], tuple[str, str]]


class Request:
    """Its text is Latin-1, its path is still escaped, and its headers' names are in lower case."""

    def __init__(self, method: str, target: str, headers: Headers, peer: str) -> None:
        self.method = method
        self.path, _, self.query = target.partition("?")
        values = dict(headers)
        if CARRIED_PREFLIGHT_HEADER in values:
            headers = [
                (PREFLIGHT_HEADER if name == CARRIED_PREFLIGHT_HEADER else name, value)
                for name, value in headers
            ]
            values = dict(headers)
        self.headers = headers
        self.header = values.get
        self.internal_names = [
            name for name in values if name.startswith("x-sless-") and name not in DELIVERY_HEADERS
        ]
        self.peer = peer


class Original(NamedTuple):
    scheme: str
    host: str
    # Both are escaped. The path is the part below the prefix.
    prefix: str
    path: str
    client: str
    headers: Headers


def content_type_of(request: Request) -> str | None:
    """The caller's own, which the sless API replaces for the sake of older adapters."""
    sent_as = request.header("content-type")
    return (request.header(EVENT_TYPE_HEADER) or None) if sent_as == EVENT_TYPE else sent_as


def original_of(request: Request, proxies: int) -> Original:
    """`proxies` is how many lie between the gateway and this process."""
    host = first_of(request.header("x-forwarded-host")) or request.header("host") or "localhost"
    scheme = "https" if first_of(request.header("x-forwarded-proto")).lower() == "https" else "http"
    headers = [("host", host)]
    if content_type := content_type_of(request):
        headers.append(("content-type", content_type))
    left_out = {"host", "content-type", *request.internal_names}
    headers += [header for header in request.headers if header[0] not in left_out]
    return Original(scheme, host, *prefix_and_path(request), client_of(request, proxies), headers)


def rewrite_for(request: Request, is_mounted: bool) -> Rewrite | None:
    """What must be done to each header of the answer, if anything must."""
    if request.header(CORS_HEADER):
        return lambda name, value: (
            CORS_PREFIX + name if name.lower().startswith("access-control-") else name,
            value,
        )
    # Without a gateway, the adapter keeps redirects under the prefix itself.
    prefix = prefix_and_path(request)[0] if is_mounted and request.header(PREFIX_HEADER) is None else ""
    return (lambda name, value: (name, under_prefix(prefix, name, value))) if prefix else None


def under_prefix(prefix: str, name: str, value: str) -> str:
    """A response header's value, with a redirect to a path kept inside the app."""
    is_path = name.lower() == "location" and value.startswith("/") and not value.startswith("//")
    return prefix + value if is_path and not re.match(f"{re.escape(prefix)}([/?#]|$)", value) else value


def first_of(values: str | None) -> str:
    return (values or "").partition(",")[0].strip()


def prefix_and_path(request: Request) -> tuple[str, str]:
    prefix = request.header(PREFIX_HEADER)
    if prefix is None:
        return split_full_url(request.header("x-fission-full-url") or "", request.path)
    spelled = request.header(RAW_PATH_HEADER)
    return prefix.rstrip("/"), spelled if spelled and is_same_path(spelled, request.path) else request.path


def split_full_url(url: str, arrived: str) -> tuple[str, str]:
    """Without a gateway, the prefix is what Fission's router took off the path."""
    full = url.partition("?")[0]
    if not full.startswith("/") or full.startswith("/fission-function/"):
        return "", arrived
    for index, character in enumerate(full):
        if character == "/" and is_same_path(full[index:], arrived):
            return full[:index], full[index:]
    return (full if arrived == "/" else ""), arrived


def is_same_path(one: str, other: str) -> bool:
    return decoded(one) == decoded(other)


def decoded(path: str) -> bytes:
    return unquote_to_bytes(path.encode("latin-1"))


def client_of(request: Request, proxies: int) -> str:
    """Each proxy adds the address that called it. Those before the platform's first are the caller's own word."""
    addresses = [value for name, value in request.headers if name == "x-forwarded-for"]
    skipped = proxies if request.header(PREFIX_HEADER) is not None else 0
    known = ",".join(addresses).split(",")[-1 - skipped :]
    return (known[0].strip() or request.peer).removeprefix("::ffff:")
