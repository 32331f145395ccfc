"""What a callable's parameters say about it."""

from __future__ import annotations

import inspect
from typing import Any

EVENT_NAMES = ("event", "evt", "ev", "e")
CONTEXT_NAMES = ("context", "ctx")
REQUEST_NAMES = ("request", "req")
APP_NAMES = ("app", "application")


def signature_of(value: Any, *, follow_wrapped: bool = True) -> inspect.Signature | None:
    try:
        return inspect.signature(value, follow_wrapped=follow_wrapped)
    except (TypeError, ValueError):
        return None


def positional(value: Any) -> list[inspect.Parameter]:
    signature = signature_of(value)
    parameters = signature.parameters.values() if signature else ()
    return [each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]


def parameter_names(value: Any) -> list[str]:
    """A leading underscore only says that a parameter is unused."""
    return [each.name.lstrip("_") for each in positional(value)]


def accepts(value: Any, count: int, *, follow_wrapped: bool = True) -> bool:
    signature = signature_of(value, follow_wrapped=follow_wrapped)
    if signature is None:
        return False
    try:
        signature.bind(*[None] * count)
    except TypeError:
        return False
    return True


def may_accept(value: Any, count: int) -> bool:
    """A decorator may supply some arguments itself, and a built-in function may not say what it takes."""
    return signature_of(value) is None or accepts(value, count, follow_wrapped=False)


def argument_count(value: Any) -> int:
    """How many of an event and a context it takes."""
    return next((count for count in (2, 1, 0) if accepts(value, count)), 1)


def is_async(value: Any) -> bool:
    return inspect.iscoroutinefunction(value) or inspect.iscoroutinefunction(type(value).__call__)


def is_asgi(value: Any) -> bool:
    if inspect.isclass(value) or not accepts(value, 3):
        return False
    names = parameter_names(value)
    return names[:1] == ["scope"] or names[1:3] == ["receive", "send"]


def is_wsgi(value: Any) -> bool:
    if not accepts(value, 2):
        return False
    names = parameter_names(value)
    return names[:1] == ["environ"] or names[1:2] == ["start_response"] or hasattr(value, "wsgi_app")


def app_style(value: Any, name: str) -> str | None:
    """An app is known by its parameters' usual names, or else by its own name and their number."""
    if not callable(value):
        return None
    if is_asgi(value):
        return "asgi"
    if is_wsgi(value):
        return "wsgi"
    names = parameter_names(value)
    if name not in APP_NAMES or inspect.isclass(value) or {*names} & {*EVENT_NAMES, *CONTEXT_NAMES}:
        return None
    if is_async(value):
        return "asgi" if len(names) == 3 else None
    return "wsgi" if len(names) == 2 else None
