"""Gives the user's code a laptop's order of imports, in a process that has imported much of its own.

That order is the function's folder, the standard library, the function's packages, and the runtime's libraries.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import os
import site
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from types import ModuleType

from .files import BUILD_FOLDER, ROOT, installed_names, is_own

PACKAGES = BUILD_FOLDER / "packages"
ASGI_SERVER = BUILD_FOLDER / "server"
STANDARD_LIBRARY = Path(os.__file__).parent

# The styles and the user's code must share one copy of these, since the request lives inside it.
FLASK = {"flask", "werkzeug"}
FLASK_AND_ITS_NEEDS = {*FLASK, "jinja2", "markupsafe", "itsdangerous", "click", "blinker"}
# Printing a stack imports `ast` and `tokenize`, and must not fail.
NEVER_REPLACED = {*FLASK, *sys.builtin_module_names, "__main__", "sless_adapter", "ast", "tokenize"}

runtime_path = [*(entry for entry in sys.path if Path(entry) != ROOT), str(ASGI_SERVER)]
# The top-level names that the user's code brings, and the runtime's modules that had to make way for them.
users_names: set[str] = set()
# The local engine's server has set its ASGI server aside in the same way.
displaced: dict[str, ModuleType] = dict(getattr(sys.modules.get("sless_preloaded"), "MODULES", {}))


def use_packages() -> list[str]:
    """Puts the installed packages ahead of the runtime's libraries, and answers with warnings."""
    sys.path[:] = [entry for entry in runtime_path if is_standard(entry)]
    libraries = [entry for entry in runtime_path if not is_standard(entry)]
    # The folder's .pth files may import from it.
    names = {name for name in module_names(PACKAGES) if not is_standard_module(name)}
    if PACKAGES.is_dir():
        site.addsitedir(str(PACKAGES))
    uploaded = {name for name in module_names(ROOT) if {name, f"{name}.py"} & installed_names()}
    sys.path += [str(ROOT), *libraries]
    # An old backport, such as enum34, would not win in an ordinary installation either.
    for name in uploaded:
        if not is_standard_module(name):
            names.add(name)
        elif importlib.util.find_spec(name):
            importlib.import_module(name)
    make_way_for(names)
    return use_pinned_flask() if names & FLASK else []


def use_pinned_flask() -> list[str]:
    runtimes = {**modules_under(FLASK_AND_ITS_NEEDS, displaced), **forget(FLASK_AND_ITS_NEEDS)}
    try:
        importlib.import_module("flask")
    except Exception as error:
        # Handlers with such pins worked in release 0.1.20, where the runtime's Flask always won.
        forget(FLASK_AND_ITS_NEEDS)
        sys.modules.update(runtimes)
        return [f"The Flask that the code pins cannot be imported ({error!r}), so the runtime's is used."]
    return []


def use_own_modules(folder: Path) -> None:
    """Only what is imported after this can be one of the user's files by mistake."""
    make_way_for({name for name in module_names(folder) if is_own_module(folder, name)})
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]


@contextlib.contextmanager
def runtime_imports() -> Iterator[None]:
    """What is imported in here is the runtime's, whatever the user's code pins or names its files."""
    users_path, users_modules = sys.path[:], forget(users_names)
    sys.modules.update(displaced)
    sys.path[:] = runtime_path
    try:
        yield
    finally:
        displaced.update(forget(users_names))
        sys.modules.update(users_modules)
        sys.path[:] = users_path


def make_way_for(names: set[str]) -> None:
    names = names - NEVER_REPLACED - users_names
    users_names.update(names)
    gone = forget(names)
    # The user's own may be loaded already, by a .pth file or by a pinned Flask.
    for name, module in gone.items():
        is_users = Path(getattr(module, "__file__", None) or "/").is_relative_to(ROOT)
        (sys.modules if is_users else displaced)[name] = module


def forget(names: Collection[str]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in modules_under(names, sys.modules)}


def modules_under(names: Collection[str], modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
    return {name: module for name, module in modules.copy().items() if name.partition(".")[0] in names}


def module_names(folder: Path) -> set[str]:
    paths = folder.iterdir() if folder.is_dir() else ()
    names = {path.name.partition(".")[0] for path in paths if path.suffix in ("", ".py", ".so")}
    return {name for name in names if name.isidentifier()}


def is_own_module(folder: Path, name: str) -> bool:
    return is_own(folder / f"{name}.py") or is_own(folder / name / "__init__.py")


def is_standard_module(name: str) -> bool:
    places = (STANDARD_LIBRARY / f"{name}.py", STANDARD_LIBRARY / name / "__init__.py")
    return any(place.is_file() for place in places)


def is_standard(entry: str) -> bool:
    path = Path(entry)
    is_archive = path.suffix == ".zip" and path.parent == STANDARD_LIBRARY.parent
    return is_archive or path == STANDARD_LIBRARY or path.name == "lib-dynload"
