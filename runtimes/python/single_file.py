"""What a runtime loads in place of the user's code: the package `sless_adapter`, with all its modules inside."""

from __future__ import annotations

import importlib.abc
import importlib.util
import sys
from importlib.machinery import ModuleSpec

# The build fills this with each module's source, by its name.
SOURCES: dict[str, str] = {}

# Only the local engine's server has this module.
PRECOMPILED = getattr(sys.modules.get("sless_precompiled"), "CODE", {})


class Importer(importlib.abc.InspectLoader):
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return importlib.util.spec_from_loader(name, self) if name in SOURCES else None

    def is_package(self, name: str) -> bool:
        return any(other.startswith(f"{name}.") for other in SOURCES)

    def get_source(self, name: str) -> str:
        return SOURCES[name]

    def exec_module(self, module: object) -> None:
        name = vars(module)["__name__"]
        code = PRECOMPILED.get((name, SOURCES[name]))
        exec(code or compile(SOURCES[name], name, "exec", dont_inherit=True), vars(module))


__path__: list[str] = []
__package__ = __name__
__spec__.submodule_search_locations = __path__
sys.meta_path.insert(0, Importer())
Importer().exec_module(sys.modules[__name__])
