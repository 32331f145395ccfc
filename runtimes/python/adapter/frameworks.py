"""Learns from frameworks what a view raised, and that a response has work to follow it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from .call import cause_of, expect_work, note_thrown


def watch_frameworks() -> None:
    """For those that the code has imported."""
    note_before("flask", "Flask", "handle_user_exception", note_flask_error)
    note_before("werkzeug.wrappers", "Response", "call_on_close", expect_work_of)
    note_before("starlette.background", "BackgroundTask", "__init__", expect_work_of)
    if signals := sys.modules.get("django.core.signals"):
        signals.got_request_exception.connect(note_django_error)


def note_before(module: str, class_name: str, method: str, note: Callable[..., None]) -> None:
    holder = getattr(sys.modules.get(module), class_name, None)
    original = getattr(holder, method, None)
    if holder is None or original is None:
        return

    @functools.wraps(original)
    def noting(*given: Any, **named: Any) -> Any:
        note(*given)
        return original(*given, **named)

    setattr(holder, method, noting)


def expect_work_of(*_: Any) -> None:
    expect_work()


def note_flask_error(*_: Any) -> None:
    # `flask.abort` is a way to answer.
    if not isinstance(sys.exc_info()[1], sys.modules["werkzeug.exceptions"].HTTPException):
        note_handled_error()


def note_django_error(**_: Any) -> None:
    note_handled_error()


def note_handled_error() -> None:
    if error := sys.exc_info()[1]:
        note_thrown(cause_of(error))
