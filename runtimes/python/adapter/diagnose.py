"""Says why the code did not load, in terms of the user's own files."""

from __future__ import annotations

import errno
import os
import re
import traceback
from pathlib import Path
from typing import Any

from .errors import LoadError, out_of_memory
from .files import ROOT, is_own, own_sources, shown
from .settings import Settings

MAX_MESSAGE_LENGTH = 2000
# How the dynamic loader, the C library and `threading` say it.
NO_MEMORY = re.compile(
    "failed to map segment|cannot map zero-fill|Cannot allocate memory|can't start new thread"
)


def diagnose(error: BaseException, settings: Settings) -> dict[str, Any]:
    if is_about_nul(error) and (path := file_with_nul()):
        message = "It has NUL bytes, as a file in UTF-16 does. Save it as UTF-8."
        return {"kind": "syntax", "message": message, "file": shown(path)}

    raised = error.__cause__ if isinstance(error, LoadError) and error.__cause__ else error
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(raised.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 1))
    own = [{"file": shown(Path(file)), "line": line} for file, line in places if is_own(Path(file))]
    kind, message = describe(error, settings)
    message = message.replace(f"{ROOT}{os.sep}", "")[:MAX_MESSAGE_LENGTH]
    return {"kind": kind, "message": message, **(own[-1] if own else {})}


def describe(error: BaseException, settings: Settings) -> tuple[str, str]:
    if is_about_memory(error):
        return "exception", out_of_memory(settings)
    if isinstance(error, LoadError):
        return error.kind, str(error)
    if isinstance(error, SyntaxError):
        return "syntax", f"{type(error).__name__}: {error.msg}"
    if isinstance(error, ModuleNotFoundError) and error.name:
        return "dependency", f'Cannot find the module "{error.name}". {advice_on(error.name)}'
    if isinstance(error, SystemExit):
        return "exception", f"sys.exit({error.code!r}) was called while the function was loading"
    message = summary_of(error)
    if isinstance(error, OSError) and error.errno == errno.EROFS:
        message += ". The code's folder is read-only: write under /tmp."
    return "exception", message


def summary_of(error: BaseException) -> str:
    return traceback.format_exception_only(type(error), error)[-1].strip()


def is_about_memory(error: BaseException | None) -> bool:
    """A library may raise an error of its own in its place, as numpy does."""
    while error:
        if isinstance(error, MemoryError) or NO_MEMORY.search(str(error)):
            return True
        error = error.__context__
    return False


def is_about_nul(error: BaseException) -> bool:
    """It was a ValueError before Python 3.11.4."""
    return type(error) in (SyntaxError, ValueError) and "cannot contain null bytes" in str(error)


def file_with_nul() -> Path | None:
    """Python refuses such a file without naming it. Windows PowerShell's `>` writes them."""
    return next((path for path in own_sources() if b"\0" in path.read_bytes()), None)


def advice_on(module: str) -> str:
    if "." in module and is_own(ROOT / module.partition(".")[0]):
        return "Check its name, and that its file is not excluded."
    declares_elsewhere = (ROOT / "pyproject.toml").is_file() and not (ROOT / "requirements.txt").is_file()
    return f"Add the package that provides it to {'pyproject.toml' if declares_elsewhere else 'requirements.txt'}."
