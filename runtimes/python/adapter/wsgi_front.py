"""What a request passes between the WSGI server and a style."""

from __future__ import annotations

from collections.abc import Iterable
from http.client import responses
from typing import Any

from sless_pywsgi import RAW_HEADERS, Environ, WsgiApp

from .host import Intercept, Reply
from .invoker import awaited_work, begin_call
from .request import (
    ORIGINAL,
    Original,
    Request,
    Rewrite,
    content_type_of,
    decoded,
    original_of,
    rewrite_for,
)
from .wsgi_call import run_call


def front(app: WsgiApp, intercept: Intercept, proxies: int | None, invoker_key: str | None) -> WsgiApp:
    """With no `proxies`, the app sees the host and the path as they arrived."""

    def answer(environ: Environ, start: Any) -> Iterable[bytes]:
        request = request_of(environ)
        if reply := intercept(request):
            return send(reply, start)
        if work := awaited_work(request):
            return send(work.result(), start)
        environ.pop("CONTENT_TYPE", None)
        if content_type := content_type_of(request):
            environ["CONTENT_TYPE"] = content_type
        for name in request.internal_names:
            environ.pop(f"HTTP_{name.upper().replace('-', '_')}", None)
        if method := environ.pop("HTTP_X_SLESS_CORS_ACCESS_CONTROL_REQUEST_METHOD", None):
            environ["HTTP_ACCESS_CONTROL_REQUEST_METHOD"] = method
        if proxies is not None:
            restore(environ, original_of(request, proxies))
        rewrite = rewrite_for(request, is_mounted=proxies is not None)
        if rewrite:
            start = rewriting(rewrite, start)
        call = begin_call(request, invoker_key)
        return run_call(call, app, environ, start) if call else app(environ, start)

    return answer


def rewriting(rewrite: Rewrite, start: Any) -> Any:
    def start_response(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        return start(status, [rewrite(name, value) for name, value in headers], exc_info)

    return start_response


def request_of(environ: Environ) -> Request:
    headers = [(name.lower(), value) for name, value in environ.pop(RAW_HEADERS)]
    return Request(environ["REQUEST_METHOD"], environ["RAW_URI"], headers, environ["REMOTE_ADDR"])


def restore(environ: Environ, original: Original) -> None:
    name, _, port = original.host.rpartition(":")
    if not port.isdigit():
        name, port = original.host, "443" if original.scheme == "https" else "80"
    query = environ["QUERY_STRING"]
    target = original.prefix + original.path + (f"?{query}" if query else "")
    environ.update(
        HTTP_HOST=original.host,
        SERVER_NAME=name,
        SERVER_PORT=port,
        REMOTE_ADDR=original.client,
        SCRIPT_NAME=decoded(original.prefix).decode("latin-1"),
        RAW_URI=target,
        REQUEST_URI=target,
    )
    environ["wsgi.url_scheme"] = original.scheme
    environ[ORIGINAL] = original


def send(reply: Reply, start: Any) -> list[bytes]:
    start(f"{reply.status} {responses.get(reply.status, 'Unknown')}", reply.headers)
    return [reply.body]
