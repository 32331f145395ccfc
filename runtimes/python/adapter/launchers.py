"""The lines with which an app starts a server of its own. Here they would never return."""

from __future__ import annotations

import ast
import contextlib
import importlib
import re
from collections.abc import Iterator
from typing import Any

import flask

from .source import Source, called_names, returns_value

# The servers that take the app as their first argument, and the function that starts each.
SERVERS = {"uvicorn": "run", "waitress": "serve", "bottle": "run"}
STARTS_SERVER = re.compile(r"(?!(asyncio|subprocess)\.)(.*\.)?(run|serve|serve_forever|run_simple|run_app)")
# `app.run()` alone could be any object's.
SURELY_STARTS_SERVER = re.compile(
    r"\b(uvicorn\.run|serve_forever|run_simple|run_app)\(|\b(run|serve)\(.*\bport="
)


@contextlib.contextmanager
def without_launchers(source: Source) -> Iterator[None]:
    """For a file that starts its server without `if __name__ == "__main__"`."""
    launchers: list[tuple[Any, str]] = [(flask.Flask, "run")]
    for server, name in SERVERS.items():
        if source.mentions(rf"(?m)^(import|from) .*\b{server}\b") and source.mentions(
            rf"(?m)^(\w+\.)?({name}|main)\("
        ):
            # If it is missing, the file's own import says so, with its line.
            with contextlib.suppress(ImportError):
                launchers.append((importlib.import_module(server), name))
    originals = [getattr(owner, name, None) for owner, name in launchers]
    for owner, name in launchers:
        setattr(owner, name, do_nothing)
    try:
        yield
    finally:
        for (owner, name), original in zip(launchers, originals):
            setattr(owner, name, original)


def do_nothing(*_: object, **__: object) -> None:
    pass


def is_launcher(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Such as `def main(): uvicorn.run(app)`."""
    if function.args.args or returns_value(function):
        return False
    return any(STARTS_SERVER.fullmatch(name) for name in called_names(function))


def never_returns(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    return is_launcher(function) and SURELY_STARTS_SERVER.search(ast.unparse(function)) is not None
