"""An ASGI app, such as FastAPI's."""

from __future__ import annotations

import re
import sys
from typing import Any

from ..asgi_server import AsgiApp, Message, Receive, Send
from ..django_project import django_settings, warnings_for
from ..exports import Export
from ..request import ORIGINAL, Original, decoded
from ..settings import Settings
from ..signatures import may_accept


def can_call(app: Any) -> bool:
    return callable(app) and may_accept(app, 3)


def wrap(export: Export, _: Settings) -> AsgiApp:
    app = export.value
    has_whole_path = not expects_path_below_root(app)
    if django := django_settings():
        export.warnings += warnings_for(django)

    async def answer(scope: Message, receive: Receive, send: Send) -> None:
        if original := scope.pop(ORIGINAL, None):
            restore(scope, original, has_whole_path)
        await app(scope, receive, send)

    return answer


def expects_path_below_root(app: Any) -> bool:
    """ASGI's `path` includes `root_path`. Starlette before 0.33 disagrees, and FastAPI may set a root of its own."""
    version = re.match(r"0\.(\d+)", getattr(sys.modules.get("starlette"), "__version__", ""))
    if version and int(version[1]) < 33:
        return True
    return hasattr(app, "openapi") and bool(getattr(app, "root_path", ""))


def restore(scope: Message, original: Original, has_whole_path: bool) -> None:
    path = original.prefix + original.path if has_whole_path else original.path
    name, _, port = original.host.rpartition(":")
    default_port = 443 if original.scheme == "https" else 80
    scope.update(
        scheme=original.scheme.replace("http", "ws") if scope["type"] == "websocket" else original.scheme,
        server=(name, int(port)) if port.isdecimal() else (original.host, default_port),
        client=(original.client, 0),
        root_path=decoded(original.prefix).decode(errors="replace"),
        path=decoded(path).decode(errors="replace"),
        raw_path=path.encode("latin-1"),
        headers=[(name.encode("latin-1"), value.encode("latin-1")) for name, value in original.headers],
    )
