"""One call of the invoker's: its id, what it raised, and the work that it leaves after its answer."""

from __future__ import annotations

import os
import re
import threading
import time
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any
from urllib.parse import quote

THROWN_HEADER = "x-sless-thrown"
WORKING_HEADER = "x-sless-working"
LONGEST_ERROR = 500
USABLE_ID = re.compile(r"[!-\\^-~]{1,200}")
# The invoker asks for the outcome of work as soon as it has the answer.
OUTCOME_KEPT_SECONDS = 60

current: ContextVar[Call | None] = ContextVar("sless_call", default=None)
# A worker that was forked in one call goes on to work for others.
os.register_at_fork(after_in_child=lambda: current.set(None))

# The calls that have told of work after their answer, by their tokens.
working: dict[str, Call] = {}
working_lock = threading.Lock()


class Call:
    begun = 0

    def __init__(self, request_id: str | None, may_tell: bool) -> None:
        """With `may_tell` the invoker has proved itself, and may be told what the caller must not be."""
        Call.begun += 1
        self.request_id = request_id if request_id and USABLE_ID.fullmatch(request_id) else None
        self.may_tell = may_tell
        self.thrown: str | None = None
        self.has_later_work = False
        # Given to it once the invoker has been told of its work.
        self.outcome: Future[dict[str, str]] | None = None
        self.begun_at_end: int | None = None
        self.ended_at = float("inf")
        # What it has written to each stream since its last newline.
        self.unfinished: dict[Any, str] = {}

    @property
    def id(self) -> str | None:
        """A task that a call leaves running may work for later calls, so it has the id only until another begins."""
        return self.request_id if self.begun_at_end in (None, Call.begun) else None

    def head(self, status: int) -> list[tuple[str, str]]:
        """The headers to add to the answer."""
        self.finish_lines()
        if not self.may_tell:
            return []
        headers = list(self.thrown_headers().items()) if status >= 500 else []
        self.thrown = None
        if self.has_later_work:
            headers.append((WORKING_HEADER, self.announce_work()))
        return headers

    def thrown_headers(self) -> dict[str, str]:
        return {} if self.thrown is None else {THROWN_HEADER: encoded(self.thrown)}

    def announce_work(self) -> str:
        token = os.urandom(16).hex()
        self.outcome = self.outcome or Future()
        with working_lock:
            for old in [
                key
                for key, call in working.items()
                if time.monotonic() - call.ended_at > OUTCOME_KEPT_SECONDS
            ]:
                del working[old]
            working[token] = self
        return token

    def finish_lines(self) -> None:
        for stream in list(self.unfinished):
            stream.finish(self)

    def __del__(self) -> None:
        # A task that outlasted the call may have left a line unfinished.
        self.finish_lines()

    def end(self) -> None:
        self.finish_lines()
        self.begun_at_end, self.ended_at = Call.begun, time.monotonic()
        if self.outcome and not self.outcome.done():
            self.outcome.set_result(self.thrown_headers())


def outcome_of(token: str) -> Future[dict[str, str]] | None:
    with working_lock:
        call = working.pop(token, None)
    return call.outcome if call else None


def note_thrown(cause: str) -> None:
    """The invoker is told if the answer turns out to be a server error, or if it has been sent."""
    if (call := current.get()) and call.thrown is None:
        call.thrown = cause


def expect_work() -> None:
    if call := current.get():
        call.has_later_work = True


def cause_of(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"
    except Exception:
        return type(error).__name__


def encoded(cause: str) -> str:
    return quote(cause[:LONGEST_ERROR], errors="replace")
