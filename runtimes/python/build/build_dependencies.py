"""Installs what the project names. pip does all installing, so the machine's settings for it always hold."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from build_context import Build, Ended, Order, Project
from build_locks import Export, export_poetry, export_uv
from build_venv import Venv
from build_versions import nearest_allowed, packaging

REQUIREMENTS = Path("requirements.txt")
NAME = r"[A-Za-z0-9][\w.-]*"


def install_dependencies(build: Build, venv: Venv, order: Order) -> None:
    source = order.get("source")
    project = order.get("project", {})
    if source == "requirements":
        warn_of_unset_variables(build)
        check(venv.install("--requirement", str(REQUIREMENTS)), REQUIREMENTS)
    elif source == "project":
        dependencies = project.get("dependencies", ["--editable", "."])
        if dependencies:
            check(venv.install(*dependencies), Path("pyproject.toml"))
    elif source:
        export = export_uv if source == "uv" else export_poetry
        install_pins(build, venv, export(build, project), project)


def warn_of_unset_variables(build: Build) -> None:
    """pip would send the variable's name in place of its value."""
    text = re.sub(r"(?m)(^|\s)#.*", "", REQUIREMENTS.read_text("utf-8", "replace"))
    for name in sorted(set(re.findall(r"\$\{([A-Z0-9_]+)\}", text)) - set(build.env)):
        build.warn(f"requirements.txt uses the variable {name}, which is not among build_env_vars.")


def install_pins(build: Build, venv: Venv, exported: Export, project: Project) -> None:
    lines = [line.strip() for line in exported.requirements.replace("\\\n", " ").splitlines()]
    options = [line for line in lines if line.startswith("--")]
    pins = [line for line in lines if line and not line.startswith(("--", "#"))]
    if exported.fits:
        # pip checks the hashes of all in a file or of none, and a folder or a repository has no hash.
        groups = [[pin for pin in pins if ("--hash" in pin) == has_hash] for has_hash in (True, False)]
        flags = ["--no-deps"]
    else:
        # The lock has neither the wheels of this Python nor the packages that only it needs.
        groups = [[*pins_for(build, pins, nearest_allowed(build, project)), *project.get("dependencies", [])]]
        flags = []
        build.has_stale_lock = True
    file = build.scratch / "locked.txt"
    for group in filter(None, groups):
        file.write_text("\n".join(options + group))
        check(venv.install(*flags, "--requirement", str(file)), Path("pyproject.toml"))


def pins_for(build: Build, pins: list[str], version: str) -> Iterator[str]:
    """The pins that would be installed on that version of Python, without their hashes."""
    python = {"python_full_version": version, "python_version": version.rpartition(".")[0]}
    for pin in pins:
        requirement, _, marker = pin.partition("--hash")[0].partition(" ; ")
        if not marker.strip() or packaging(build, "markers").Marker(marker.strip()).evaluate(python):
            yield requirement.strip()


def install_project(build: Build, venv: Venv, order: Order) -> None:
    """Makes the project importable by its name, as its tool's own install does."""
    project = order.get("project", {})
    if order.get("source") in (None, "requirements") or "dependencies" not in project:
        return
    if project["isPackage"]:
        if venv.install("--no-deps", "--ignore-requires-python", "--editable", ".").code == 0:
            return
        build.warn(
            "The project in pyproject.toml could not be installed as a package. Its dependencies were."
        )
    if Path("src").is_dir():
        (venv.site / "project.pth").write_text(f"{build.root / 'src'}\n")


def check(ended: Ended, file: Path) -> None:
    """pip names a line only for the packages that it found, so the one that it did not find is looked up here."""
    if ended.code == 0:
        return
    missing = re.findall(rf"No matching distribution found for ({NAME})", ended.output)
    # A package that fails to build is the last that pip took up.
    is_unbuilt = re.search(r"(metadata-generation-failed|subprocess-exited-with-error)", ended.output)
    unbuilt = re.findall(rf"Failed to build '?({NAME})", ended.output) or re.findall(
        rf"Collecting ({NAME})", ended.output
    )
    for name in missing or (unbuilt[-1:] if is_unbuilt else []):
        ended.check(next(places_of(name, file, set()), ""))
    ended.check()


def places_of(name: str, file: Path, seen: set[Path]) -> Iterator[str]:
    if not file.is_file() or file.resolve() in seen:
        return
    seen.add(file.resolve())
    spelled = re.sub(r"[-_.]+", "[-_.]+", name)
    start = "^" if file.suffix != ".toml" else """(?:^|["'])"""
    for number, line in enumerate(file.read_text("utf-8-sig", "replace").splitlines(), 1):
        included = re.match(r"\s*(?:-r|--requirement)[\s=]*(\S+)", line)
        if included:
            yield from places_of(name, file.parent / included[1], seen)
        elif re.search(rf"{start}\s*{spelled}(?![\w.-])", line, re.IGNORECASE):
            yield f"{file}, line {number}: {name} cannot be installed."
