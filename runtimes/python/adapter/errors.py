"""The failures that the adapter words itself, and how a failed call is told."""

from __future__ import annotations

import sys
import traceback

from .call import cause_of, encoded, note_thrown
from .settings import Settings, is_event_convention

ERROR_HEADER = "x-sless-error"


class LoadError(Exception):
    """Its message is shown as it is."""

    kind = "exception"


class EntrypointError(LoadError):
    """The code is sound, but has nothing that can be called."""

    kind = "entrypoint"


def out_of_memory(settings: Settings) -> str:
    limit = settings.get("function", {}).get("memoryMb")
    return f"The function ran out of memory{f': its limit is {limit} MB' if limit else ''}. Raise memory_mb."


def report_failure(error: BaseException, settings: Settings) -> dict[str, str]:
    """Logs what a handler raised, and answers with the headers for the response."""
    frames = error.__traceback__
    while (
        frames
        and frames.tb_next
        and frames.tb_frame.f_globals.get("__name__", "").startswith("sless_adapter")
    ):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
    if isinstance(error, MemoryError):
        cause = out_of_memory(settings)
        print(cause, file=sys.stderr)
    else:
        cause = cause_of(error)
    if is_event_convention(settings):
        return {ERROR_HEADER: encoded(cause)}
    # Other functions may be called with no gateway to keep a header from the caller.
    note_thrown(cause)
    return {}
