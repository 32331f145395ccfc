"""Tells the invoker's calls from those of anybody who can reach Fission's router."""

from __future__ import annotations

import hmac
import os
from concurrent.futures import Future

from .call import Call, current, outcome_of
from .host import Reply
from .request import Request

INVOKER_HEADER = "x-sless-invoker"
AWAIT_HEADER = "x-sless-await"

is_private_host = os.environ.pop("SLESS_PRIVATE_HOST", None) is not None


def begin_call(request: Request, key: str | None) -> Call | None:
    offered = request.header(INVOKER_HEADER)
    call = None
    if is_private_host or offered is not None:
        may_tell = is_private_host or any(is_same_key(each, key) for each in (offered or "").split(","))
        call = Call(request.header("x-request-id"), may_tell)
    current.set(call)
    return call


def is_same_key(offered: str, key: str | None) -> bool:
    return key is not None and hmac.compare_digest(offered.encode(), key.encode())


def awaited_work(request: Request) -> Future[Reply] | None:
    """The answer, if this is the invoker's request for the outcome of work."""
    token = request.header(AWAIT_HEADER)
    if token is None or not (is_private_host or request.header(INVOKER_HEADER)):
        return None
    reply: Future[Reply] = Future()
    # It cannot be cancelled from now on.
    reply.set_running_or_notify_cancel()
    if outcome := outcome_of(token):
        outcome.add_done_callback(lambda done: reply.set_result(Reply(204, list(done.result().items()), b"")))
    else:
        reply.set_result(Reply(421, [("Content-Length", "0")], b""))
    return reply
