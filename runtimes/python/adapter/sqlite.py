"""Keeps working a SQLite connection that the code opens as it loads, which would refuse every call's thread."""

from __future__ import annotations

import contextlib
import gc
import importlib
import sys
import threading
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

from sless_pywsgi import Environ, WsgiApp

WARNING = (
    "The code keeps a SQLite connection that it opened as it loaded, so an instance takes one call at a time. "
    "To take many, connect in each call."
)
# The place of `check_same_thread` among the parameters of `connect`.
THREAD_CHECK_POSITION = 4


class SharedConnections:
    def __init__(self) -> None:
        self.opened: weakref.WeakSet[Any] = weakref.WeakSet()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        """Learns when `sqlite3` is imported, so that other code does not pay for loading it."""
        if name == "sqlite3":
            self.wrap_connect(importlib.import_module("_sqlite3"))

    def wrap_connect(self, module: Any) -> None:
        original = module.connect
        # A weak reference needs a subclass.
        factory = type("Connection", (module.Connection,), {})

        def connect(*given: Any, **named: Any) -> Any:
            has_chosen = len(given) > THREAD_CHECK_POSITION or "check_same_thread" in named
            if has_chosen or self not in sys.meta_path:
                return original(*given, **named)
            if named.get("factory", module.Connection) is module.Connection:
                named["factory"] = factory
            connection = original(*given, **named, check_same_thread=False)
            self.opened.add(connection)
            return connection

        module.connect = connect

    def are_kept(self) -> bool:
        if self.opened:
            # A connection that was dropped is still in a cycle with its cache of statements.
            gc.collect()
        for connection in self.opened:
            # A closed connection raises this.
            with contextlib.suppress(connection.ProgrammingError):
                connection.cursor()
                return True
        return False


def one_at_a_time(app: WsgiApp) -> WsgiApp:
    """Calls that overlapped would share one transaction."""
    turn = threading.Lock()

    def answer(environ: Environ, start: Any) -> Iterable[bytes]:
        with turn:
            return app(environ, start)

    return answer
