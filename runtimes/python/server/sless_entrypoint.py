"""Fission's rules for finding a handler: `module.function`, a bare `function`, or nothing at all."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import sys
from types import ModuleType
from typing import Any, Callable

Handler = Callable[[], Any]


class EntrypointError(Exception):
    """The code is sound, but the entrypoint names nothing in it."""


def load_handler(path: str, entrypoint: str) -> Handler:
    module_name, _, function_name = entrypoint.rpartition(".")
    module_name, function_name = module_name or "main", function_name or "main"
    is_archive = os.path.isdir(path)
    module = import_from_folder(path, module_name) if is_archive else import_file(path)

    handler: Handler | None = getattr(module, function_name, None)
    if callable(handler):
        return handler
    subject = f'the module "{module_name}"' if is_archive else "the code"
    offered = ", ".join(name for name, _ in inspect.getmembers(module, inspect.isfunction)) or "none"
    raise EntrypointError(f'{subject} has no function "{function_name}". Its functions: {offered}.')


def import_from_folder(folder: str, name: str) -> ModuleType:
    # Last, as on Fission: the runtime's libraries win over the archive's copies.
    sys.path.append(folder)
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise EntrypointError(f'the archive has no module "{name}".') from None


def import_file(path: str) -> ModuleType:
    loader = importlib.machinery.SourceFileLoader("mod", path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec("mod", loader, origin=path))
    module.__file__ = path
    sys.modules["mod"] = module
    loader.exec_module(module)
    return module
