"""Marks each line that a call prints with the call's id. `src/languages/adapter.ts` has the format."""

from __future__ import annotations

import os
import sys
import time
from _thread import RLock, start_new_thread
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .call import Call, current
from .settings import Settings

# An unfinished line is held no longer than this. The log keeps less of it.
LONGEST_HELD = 65536
# Nor for longer than this, since it may be the last that a call prints before it hangs.
HELD_SECONDS = 0.8


def mark_output(settings: Settings) -> None:
    tag = f"\x1e[v{settings.get('number', '')}/{settings['version']}"
    print(f"{tag}]", flush=True)
    MarkedStream(sys.stdout, f"{tag} out")
    MarkedStream(sys.stderr, f"{tag} err")
    follow_into_pools()


class MarkedStream:
    """Replaces only the stream's `write`, so that it stays a real file and whoever holds it is covered."""

    def __init__(self, stream: Any, start: str) -> None:
        self.stream = stream
        self.start = start
        self.pass_on = stream.write
        self.held: dict[Call, float] = {}
        self.is_watched = False
        self.renew_lock()
        os.register_at_fork(after_in_child=self.renew_lock)
        stream.write = self.write

    def renew_lock(self) -> None:
        # A pipe takes a long line in parts, between which another thread's must not come.
        self.lock = RLock()

    def write(self, text: str) -> int:
        call = current.get()
        with self.lock:
            if call is None or not isinstance(text, str):
                return int(self.pass_on(text))
            *lines, rest = (call.unfinished.pop(self, "") + text).split("\n")
            if lines:
                self.held.pop(call, None)
            if len(rest) > LONGEST_HELD:
                lines.append(rest)
            elif rest:
                call.unfinished[self] = rest
                self.hold(call)
            if lines:
                mark = f"{self.start} {call.id or '-'}] "
                self.pass_on("".join(f"{mark}{line}\n" for line in lines))
                self.stream.flush()
        return len(text)

    def hold(self, call: Call) -> None:
        self.held.setdefault(call, time.monotonic() + HELD_SECONDS)
        # `print` writes its newline apart, so a timer for each unfinished line would be one for each line.
        if not self.is_watched:
            self.is_watched = True
            start_new_thread(self.watch, ())

    def watch(self) -> None:
        while True:
            with self.lock:
                now = time.monotonic()
                for call in [call for call, due in self.held.copy().items() if due <= now]:
                    self.finish(call)
                wake_at = min(self.held.copy().values(), default=now + HELD_SECONDS)
            time.sleep(wake_at - now)

    def finish(self, call: Call) -> None:
        with self.lock:
            self.held.pop(call, None)
            if rest := call.unfinished.pop(self, ""):
                printable = rest.encode(errors="replace").decode()
                self.pass_on(f"{self.start} {call.id or '-'}] {printable}\n")
                self.stream.flush()


def follow_into_pools() -> None:
    """A thread that the code starts itself has no id, since it may be a worker for any call. A pool's job has."""
    submit = ThreadPoolExecutor.submit

    def run_in(call: Call | None, job: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
        before = current.set(call)
        try:
            return job(*given, **named)
        finally:
            current.reset(before)

    def submit_in_call(
        pool: ThreadPoolExecutor, job: Callable[..., Any], /, *given: Any, **named: Any
    ) -> Any:
        # A subclass may run its jobs in another interpreter.
        if type(pool) is not ThreadPoolExecutor:
            return submit(pool, job, *given, **named)
        return submit(pool, run_in, current.get(), job, *given, **named)

    ThreadPoolExecutor.submit = submit_in_call  # type: ignore[assignment,method-assign]
