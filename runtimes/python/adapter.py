"""What the runtime loads in place of the user's code.

It always loads: if the user's code does not, it keeps the reason for the probe.
It needs Python 3.9 or later, and Flask, which every runtime has.
"""

from __future__ import annotations

import hmac
import importlib
import importlib.util
import inspect
import json
import os
import pkgutil
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from urllib.parse import quote

import flask
from werkzeug.exceptions import HTTPException

ADAPTER = Path(os.path.abspath(__file__))
ROOT = ADAPTER.parent
SETTINGS_KEY = "sless.json"
PROBE_HEADER = "x-sless-probe"
ERROR_HEADER = "x-sless-error"
EVENT_TYPE_HEADER = "x-sless-content-type"
USUAL_FUNCTIONS = ("main", "handler")
MAX_LISTED = 20
MAX_MESSAGE_LENGTH = 2000
MAX_ERROR_HEADER_LENGTH = 500

# The request lives inside the running server's copies of these. A second copy would see none.
SERVER_MODULES = {"flask", "werkzeug", "gevent", "greenlet", "__main__", __name__}
# Printing a stack imports these, and must not fail.
TRACEBACK_MODULES = {"ast", "tokenize"}


class EntrypointError(Exception):
    pass


def read_settings() -> dict[str, Any]:
    """Only the function's own Secrets are mounted, so any match is ours."""
    secrets = Path(os.environ.get("SLESS_SECRETS_DIR") or "/secrets")
    for path in sorted(secrets.glob(f"*/*/{SETTINGS_KEY}")):
        try:
            settings = json.loads(path.read_bytes())
        except (OSError, ValueError):
            continue
        if isinstance(settings, dict) and settings.get("format") == 1:
            return settings
    raise RuntimeError(f"No Secret under {secrets} holds {SETTINGS_KEY}. Deploy the function again.")


def installed_names() -> set[str]:
    """The files and folders that pip put beside the user's own."""
    records = (record.read_text("utf-8", "replace") for record in ROOT.glob("*.dist-info/RECORD"))
    return {line.split(",")[0].split("/")[0] for record in records for line in record.splitlines()}


def prefer_own_modules() -> None:
    """Fission searches the function's folder last, and has imported much by now. Undo both."""
    names = {module.name for module in pkgutil.iter_modules([str(ROOT)])}
    names -= SERVER_MODULES | TRACEBACK_MODULES | set(sys.builtin_module_names)
    for name in names & set(getattr(sys, "stdlib_module_names", ())):
        if {name, f"{name}.py"} & installed_names():
            # An old backport, such as enum34, which no ordinary installation would let win either.
            names.remove(name)
            if importlib.util.find_spec(name):
                importlib.import_module(name)
    for loaded in [name for name in sys.modules if name.partition(".")[0] in names]:
        del sys.modules[loaded]
    sys.path.insert(0, str(ROOT))


def locate(entrypoint: str) -> tuple[Path, str | None]:
    """Reads `module.function`, `function` (in main.py) or `file.py`."""
    module, _, function = entrypoint.rpartition(".")
    readings = [(entrypoint, None)]
    if function.isidentifier() and function != "py":
        readings.insert(0, (module or "main", function))
    for name, function_name in readings:
        stem = name.removesuffix(".py")
        nested = stem.replace(".", "/")
        for file in (f"{nested}/__init__.py", f"{nested}.py", f"{stem}.py"):
            if (ROOT / file).is_file():
                return ROOT / file, function_name

    installed = installed_names()
    files = sorted(shown(path) for path in ROOT.rglob("*.py") if is_own(path, installed))
    raise EntrypointError(
        f'The entrypoint "{entrypoint}" matches no file. The Python files are: {listed(files)}.'
    )


def import_file(path: Path) -> ModuleType:
    """Imports by name where it can, so that relative imports work and the module runs only once."""
    parts = (path.parent if path.name == "__init__.py" else path.with_suffix("")).relative_to(ROOT).parts
    if len(parts) > 1:
        sys.path.append(str(path.parent))
    if parts and not any("." in part for part in parts) and resolves_inside(parts[0]):
        return importlib.import_module(".".join(parts))

    spec = importlib.util.spec_from_file_location("sless_function", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def resolves_inside(name: str) -> bool:
    spec = None if name in SERVER_MODULES else importlib.util.find_spec(name)
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return any(Path(place).is_relative_to(ROOT) for place in places)


def load_function(entrypoint: str) -> Callable[..., Any]:
    path, name = locate(entrypoint)
    prefer_own_modules()
    module = import_file(path)
    wanted = (name,) if name else USUAL_FUNCTIONS
    for candidate in wanted:
        if callable(getattr(module, candidate, None)):
            return getattr(module, candidate)

    functions = inspect.getmembers(module, inspect.isfunction)
    defined = [each for each, function in functions if function.__module__ == module.__name__]
    names = " or ".join(f'"{each}"' for each in wanted)
    raise EntrypointError(f"{shown(path)} has no function named {names}. It defines: {listed(defined)}.")


def diagnose(error: BaseException) -> dict[str, Any]:
    """Says why the code did not load, in terms of the user's own files."""
    if is_about_nul(error) and (path := file_with_nul()):
        message = "It has NUL bytes, as a file in UTF-16 does. Save it as UTF-8."
        return {"kind": "syntax", "message": message, "file": shown(path)}

    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    kind, message = "exception", traceback.format_exception_only(type(error), error)[-1].strip()
    if isinstance(error, EntrypointError):
        kind, message = "entrypoint", str(error)
    elif isinstance(error, SyntaxError):
        kind, message = "syntax", f"{type(error).__name__}: {error.msg}"
        places.append((error.filename or "", error.lineno or 1))
    elif isinstance(error, ModuleNotFoundError) and error.name:
        kind, message = "dependency", f'Cannot find the module "{error.name}". {advice_on(error.name)}'
    elif isinstance(error, SystemExit):
        message = f"sys.exit({error.code!r}) was called while the function was loading"

    installed = installed_names()
    own = [{"file": shown(Path(file)), "line": line} for file, line in places if is_own(Path(file), installed)]
    message = message.replace(f"{ROOT}{os.sep}", "")[:MAX_MESSAGE_LENGTH]
    return {"kind": kind, "message": message, **(own[-1] if own else {})}


def is_about_nul(error: BaseException) -> bool:
    """It was a ValueError before Python 3.11.4."""
    return type(error) in (SyntaxError, ValueError) and "cannot contain null bytes" in str(error)


def file_with_nul() -> Path | None:
    """Python refuses such a file without naming it. Windows PowerShell's `>` writes them."""
    installed = installed_names()
    own = (path for path in sorted(ROOT.rglob("*.py")) if path.is_file() and is_own(path, installed))
    return next((path for path in own if b"\0" in path.read_bytes()), None)


def advice_on(module: str) -> str:
    if "." in module and is_own(ROOT / module.partition(".")[0], installed_names()):
        return "Check its name, and that its file is not excluded."
    return "Add the package that provides it to requirements.txt."


def is_own(path: Path, installed: set[str]) -> bool:
    inside = path != ADAPTER and path.is_relative_to(ROOT) and os.path.exists(path)
    return inside and path.relative_to(ROOT).parts[0] not in installed


def shown(path: Path) -> str:
    return path.relative_to(ROOT).as_posix()


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
    return ", ".join(names[:MAX_LISTED]) + more or "nothing"


def takes_context(function: Callable[..., Any]) -> bool:
    """Fission passes nothing, so `main(name="world")` must keep its default."""
    try:
        first = next(iter(inspect.signature(function).parameters.values()), None)
    except (TypeError, ValueError):
        return False
    if first is None or first.kind not in (first.POSITIONAL_ONLY, first.POSITIONAL_OR_KEYWORD):
        return False
    return first.default is first.empty or first.name in ("context", "ctx")


def with_context(function: Callable[..., Any]) -> Callable[[], flask.Response]:
    """The convention of `main()` and `handler(context)`."""
    arguments = (SimpleNamespace(request=flask.request),) if takes_context(function) else ()
    return lambda: response_of(awaited(function(*arguments)))


class EventContext(dict):
    """Its method, path, query and headers read as keys or as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(name)


def with_event(function: Callable[..., Any]) -> Callable[[], flask.Response]:
    """The convention of `handle(event)` and `handle(event, context)`: JSON in, JSON out."""
    count = next((count for count in (2, 1, 0) if accepts(function, count)), 1)

    def call() -> flask.Response:
        try:
            event = json.loads(flask.request.get_data().strip() or "{}")
        except ValueError:
            return json_response({"error": "The body is not valid JSON."}, 400)
        try:
            return json_response(awaited(function(*(event, event_context())[:count])), 200)
        except BaseException as error:
            if is_shutdown(error):
                raise
            traceback.print_exc()
            response = json_response({"error": "The function failed."}, 500)
            told = f"{type(error).__name__}: {error}"[:MAX_ERROR_HEADER_LENGTH]
            response.headers[ERROR_HEADER] = quote(told, errors="replace")
            return response

    return call


def accepts(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except (TypeError, ValueError):
        return False
    return True


def event_context() -> EventContext:
    request = flask.request
    headers = {name.lower(): value for name, value in request.headers}
    sent_as = headers.pop("content-type", "")
    if content_type := headers.pop(EVENT_TYPE_HEADER, sent_as):
        headers["content-type"] = content_type
    return EventContext(method=request.method, path=request.path, query=request.args.to_dict(), headers=headers)


def json_response(value: Any, status: int) -> flask.Response:
    text = json.dumps(value, separators=(",", ":"), allow_nan=False, ensure_ascii=False, default=as_json)
    return flask.Response(text, status, mimetype="application/json")


def as_json(value: Any) -> Any:
    """What database drivers give: dates, decimals and UUIDs."""
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if type(value).__name__ in ("Decimal", "UUID"):
        return str(value)
    raise TypeError(f"The result holds a {type(value).__name__}, which JSON cannot")


def awaited(result: Any) -> Any:
    if not inspect.iscoroutine(result):
        return result
    import asyncio  # Slow to import, and few functions need it.

    return asyncio.run(result)


def response_of(result: Any) -> flask.Response:
    if is_envelope(result):
        body = body_of(result.get("body"))
        return flask.make_response(body, result.get("status", 200), result.get("headers") or {})
    return flask.make_response(body_of(result))


def body_of(value: Any) -> Any:
    """Fills in for the values that Flask refuses."""
    if value is None:
        return ""
    return flask.jsonify(value) if isinstance(value, (int, float)) else value


def is_envelope(value: Any) -> bool:
    if not isinstance(value, dict) or not value.keys() <= {"body", "status", "headers"}:
        return False
    status = value.get("status", 200)
    return ("body" in value or "status" in value) and isinstance(status, int) and 200 <= status <= 599


def bare_failure() -> flask.Response:
    return flask.Response("Internal Server Error", 500, mimetype="text/plain")


def is_shutdown(error: BaseException) -> bool:
    """Fission's server stops by raising, wherever it happens to be, an exit that carries the signal."""
    return isinstance(error, SystemExit) and hasattr(error, "signo")


class Adapter:
    def __init__(self) -> None:
        self.settings: dict[str, Any] = {}
        self.call: Callable[[], flask.Response] = bare_failure
        self.error: dict[str, Any] | None = None
        try:
            self.settings = read_settings()
            os.environ.update(self.settings["env"])
            convention = with_event if self.settings.get("convention") == "event" else with_context
            self.call = convention(load_function(self.settings["entrypoint"]))
        except BaseException as error:
            if is_shutdown(error):
                raise
            self.error = diagnose(error)
            print(f"The function did not load: {self.error['message']}", file=sys.stderr)
            if self.error["kind"] != "entrypoint":
                traceback.print_exc()

    def is_probe(self) -> bool:
        offered = flask.request.headers.get(PROBE_HEADER, "")
        return offered != "" and hmac.compare_digest(offered.encode(), self.settings.get("probeKey", "").encode())

    def answer(self) -> flask.Response:
        if self.is_probe():
            return flask.jsonify(version=self.settings["version"], **({"error": self.error} if self.error else {}))
        try:
            return self.call()
        except BaseException as error:
            # An HTTPException is how flask.abort() answers.
            if isinstance(error, HTTPException) or is_shutdown(error):
                raise
            traceback.print_exc()
            return bare_failure()


handler = Adapter().answer
