"""Compares the Python that runs here with the one that the project asks for."""

from __future__ import annotations

import platform
import sys
from importlib import import_module
from typing import Any

from build_context import Build, BuildFailure, Order, Project
from build_venv import machine_pip

RUNNING = platform.python_version()


def packaging(build: Build, name: str) -> Any:
    """A module of `packaging`, which pip always has with it."""
    folder = str(machine_pip(build).parent)
    if folder not in sys.path:
        sys.path.append(folder)
    return import_module(f"pip._vendor.packaging.{name}")


def allows(build: Build, project: Project, version: str) -> bool:
    if not project.get("pythons"):
        return True
    specifiers = packaging(build, "specifiers")
    try:
        return any(
            specifiers.SpecifierSet(text).contains(version, prereleases=True) for text in project["pythons"]
        )
    except specifiers.InvalidSpecifier as error:
        raise BuildFailure(f"pyproject.toml does not name a version of Python correctly: {error}") from error


def nearest_allowed(build: Build, project: Project) -> str:
    minors = sorted(range(6, 40), key=lambda minor: abs(minor - sys.version_info.minor))
    versions = (f"3.{minor}.{patch}" for minor in minors for patch in range(30))
    return next((version for version in versions if allows(build, project, version)), RUNNING)


def warn_of_python(build: Build, order: Order) -> None:
    project = order.get("project", {})
    pinned = order.get("pinnedPython")
    if not allows(build, project, RUNNING):
        wanted = " or ".join(project["pythons"])
        build.warn(
            f"pyproject.toml asks for Python {wanted} (requires-python), but the function runs on {RUNNING}."
        )
    if pinned and not RUNNING.startswith(f"{pinned}."):
        build.warn(f".python-version asks for Python {pinned}, but the function runs on {RUNNING}.")
