"""What a module holds that could be called."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

from .errors import EntrypointError
from .files import listed, shown
from .signatures import APP_NAMES, accepts, app_style, signature_of
from .source import Source

FACTORIES = ("create_app", "make_app", "get_application")


class Export:
    def __init__(self, name: str, value: Any, source: Source) -> None:
        self.name = name
        self.value = value
        self.source = source
        self.warnings: list[str] = []

    def __str__(self) -> str:
        signature = signature_of(self.value)
        names = ", ".join(signature.parameters) if signature else "..."
        return f"{self.name}({names}) in {shown(self.source.path)}"

    @property
    def is_mangum(self) -> bool:
        return type(self.value).__name__ == "Mangum"


class Exports:
    def __init__(self, module: ModuleType, source: Source) -> None:
        self.module = module
        self.source = source

    def first_of(self, names: Iterable[str]) -> Export | None:
        name = next((name for name in names if callable(getattr(self.module, name, None))), None)
        return Export(name, getattr(self.module, name), self.source) if name else None

    def function(self, usual: Iterable[str]) -> Export | None:
        """By a usual name, or else the only one that is marked for Google, or else the only public one."""
        googles = [name for name in self.defined() if is_googles(name)]
        public = self.source.public_functions()
        return self.first_of([*usual, *(names[0] for names in (googles, public) if len(names) == 1)])

    def app(self) -> Export | None:
        """By a usual name, or else the only one."""
        usual = [name for name in APP_NAMES if app_style(getattr(self.module, name, None), name)]
        others = [name for name, value in list(vars(self.module).items()) if is_app_object(value, name)]
        return self.first_of(usual or (others if len(others) == 1 else ()))

    def app_made_by(self, factory: Export | None) -> Export | None:
        if factory and inspect.isfunction(factory.value) and accepts(factory.value, 0):
            return Export("app", factory.value(), self.source)
        return None

    def defined(self) -> list[str]:
        functions = [
            (name, value) for name, value in vars(self.module).items() if type(value) is FunctionType
        ]
        return sorted(name for name, value in functions if value.__module__ == self.module.__name__)

    def missing(self, what: str) -> EntrypointError:
        others = [
            f"{name} (of the type {type(getattr(self.module, name)).__name__}, which is neither WSGI nor ASGI)"
            for name in APP_NAMES
            if hasattr(self.module, name) and name not in self.defined()
        ]
        found = listed(self.defined() + others)
        return EntrypointError(f"{shown(self.source.path)} has {what}. It defines: {found}.")


def is_app_object(value: Any, name: str) -> bool:
    """Only the type is looked at first, since touching a proxy such as `flask.request` raises."""
    call = inspect.getattr_static(type(value), "__call__", None)
    names = call.__code__.co_varnames if type(call) is FunctionType else ()
    return ("start_response" in names or "receive" in names) and app_style(value, name) is not None


def google_kind(name: str) -> str | None:
    """Such as "http", if a decorator of `functions_framework` marked the function of this name."""
    registry = sys.modules.get("functions_framework._function_registry")
    kinds: dict[str, str] = getattr(registry, "REGISTRY_MAP", {})
    return kinds.get(name)


def is_googles(name: str) -> bool:
    return google_kind(name) == "http"
