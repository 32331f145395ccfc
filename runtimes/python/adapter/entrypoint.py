"""Finds the file that an entrypoint names, and imports it."""

from __future__ import annotations

import importlib
import importlib.util
import re
import sys
from pathlib import Path
from types import ModuleType

from .errors import EntrypointError
from .files import ROOT, is_own, listed, own_sources, shown
from .imports import NEVER_REPLACED, use_own_modules


def locate(entrypoint: str) -> tuple[Path, str | None]:
    """Reads `module.name`, `module.factory()`, `name` (in main.py) or `file.py`."""
    module, _, name = entrypoint.rpartition(".")
    readings: list[tuple[str, str | None]] = [(entrypoint, None)]
    if name.removesuffix("()").isidentifier() and name != "py":
        readings.insert(0, (module or "main", name))
    for folder in (ROOT, ROOT / "src"):
        for module, export in readings:
            stem = module.removesuffix(".py")
            nested = stem.replace(".", "/")
            for file in (f"{nested}/__init__.py", f"{nested}.py", f"{stem}.py"):
                if (folder / file).is_file():
                    return folder / file, export

    files = listed([shown(path) for path in own_sources()])
    raise EntrypointError(f'The entrypoint "{entrypoint}" matches no file. The Python files are: {files}.')


def prepare_imports(path: Path) -> Path:
    """Lets the file import its neighbours by any usual name. Answers with the folder that its own name starts in."""
    base = base_of(path)
    if base != ROOT:
        use_own_modules(ROOT)
    use_own_modules(base)
    for folder in (path.parent, ROOT / "src"):
        if folder.is_dir() and str(folder) not in sys.path:
            sys.path.append(str(folder))
    return base


def base_of(path: Path) -> Path:
    """A package in a folder such as `src` is imported by its own name, unless its files use the longer one."""
    package = path
    while package.parent != ROOT and (package.parent / "__init__.py").is_file():
        package = package.parent
    if package == path or package.parent == ROOT:
        return ROOT
    texts = [source.read_text("utf-8", "replace") for source in own_sources(package)]
    long_name = re.escape(".".join(package.relative_to(ROOT).parts))
    uses_long_name = any(re.search(rf"\b(from|import) {long_name}\b", text) for text in texts)
    short_name = re.escape(package.name)
    uses_short_name = any(
        re.search(rf"""\b(from|import) {short_name}\b|["']{short_name}\.""", t) for t in texts
    )
    return package.parent if uses_short_name and not uses_long_name else ROOT


def import_file(path: Path, base: Path) -> ModuleType:
    """Imports by name where it can, so that relative imports work and the module runs only once."""
    parts = (path.parent if path.name == "__init__.py" else path.with_suffix("")).relative_to(base).parts
    if parts and not any("." in part for part in parts) and resolves_inside(parts[0]):
        return importlib.import_module(".".join(parts))

    spec = importlib.util.spec_from_file_location("sless_function", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def resolves_inside(name: str) -> bool:
    spec = None if name in NEVER_REPLACED else importlib.util.find_spec(name)
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return any(is_own(Path(place)) for place in places)
