"""The one event loop on which all async code runs, for the life of the process."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import sys
import threading
from collections.abc import Awaitable
from typing import Any

# On Fission and on Lambda a handler runs on the main thread, where until Python 3.14 it is given a loop on request.
if sys.version_info < (3, 14):

    class AnyThreadPolicy(asyncio.DefaultEventLoopPolicy):
        def get_event_loop(self) -> asyncio.AbstractEventLoop:
            try:
                return super().get_event_loop()
            except RuntimeError:
                self.set_event_loop(self.new_event_loop())
                return super().get_event_loop()

    asyncio.set_event_loop_policy(AnyThreadPolicy())

loop = asyncio.new_event_loop()
# A module may take hold of the loop as it loads, and even run it. So it starts only when it is first needed.
asyncio.set_event_loop(loop)
runner: threading.Thread | None = None
starting = threading.Lock()


def awaited(result: Any) -> Any:
    """Waits for a result that is a coroutine. It sees this thread's context, and so Flask's request."""
    if not inspect.iscoroutine(result):
        return result
    start()
    value, error = asyncio.run_coroutine_threadsafe(outcome_of(result), loop).result()
    if error:
        raise error
    return value


def wait_for_turn() -> None:
    """Returns once no async code holds up the loop. It must be called from another thread."""
    if runner:
        awaited(asyncio.sleep(0))


def start() -> None:
    global loop, runner
    with starting:
        if runner:
            return
        if loop.is_closed():
            loop = asyncio.new_event_loop()
        runner = threading.Thread(target=run_forever, daemon=True)
        runner.start()


def run_forever() -> None:
    asyncio.set_event_loop(loop)
    while True:
        # One task's `sys.exit()` must not end the loop for all the others.
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()


async def outcome_of(work: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await work, None
    except BaseException as error:
        return None, error
