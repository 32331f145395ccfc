"""Imports the ASGI server while nobody is waiting, and keeps it out of sight until the adapter asks for it."""

from __future__ import annotations

import importlib
import sys
from types import ModuleType

ASGI_SERVER = (
    "uvicorn",
    "uvicorn.lifespan.on",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
)
# Web frameworks import these, and Flask does not. None may read variables as it loads: the function's come later.
STANDARD = ("fractions", "http.cookies", "shlex", "sysconfig")

MODULES: dict[str, ModuleType] = {}


def preload(folder: str | None) -> None:
    for name in STANDARD:
        importlib.import_module(name)
    if not folder:
        return
    sys.path.append(folder)
    for name in ASGI_SERVER:
        importlib.import_module(name)
    sys.path.remove(folder)
    for name, module in list(sys.modules.items()):
        if (getattr(module, "__file__", None) or "").startswith(f"{folder}/"):
            MODULES[name] = sys.modules.pop(name)
