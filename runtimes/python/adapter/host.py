"""What differs between the places where a function runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

from .request import Request


class Host(Protocol):
    # How many proxies lie between the gateway and this process.
    proxies: int
    # How long calls may still arrive after SIGTERM.
    linger_seconds: int

    def own_status(self, request: Request) -> int | None:
        """The answer to a request that is for the host, such as a health check. Others get None."""


class LocalHost:
    proxies = 0
    linger_seconds = 0

    def own_status(self, request: Request) -> int | None:
        return None


class Reply(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


# Answers the requests that must not reach the user's code.
Intercept = Callable[[Request], "Reply | None"]


def text_reply(status: int, text: str, headers: dict[str, str] | None = None) -> Reply:
    return Reply(
        status, [("Content-Type", "text/plain; charset=utf-8"), *(headers or {}).items()], text.encode()
    )
