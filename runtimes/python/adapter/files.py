"""The function's folder, and which of the files in it are the user's own."""

from __future__ import annotations

import functools
import os
import sys
import tempfile
from pathlib import Path

ADAPTER = Path(os.path.abspath(sys.modules[__name__.partition(".")[0]].__file__ or ""))
ROOT = ADAPTER.parent
BUILD_FOLDER = ROOT / "sless_adapter.d"
MAX_LISTED = 20


@functools.cache
def installed_names() -> set[str]:
    """The files and folders that pip put beside the user's own, as it does for a Lambda zip."""
    records = (record.read_text("utf-8", "replace") for record in ROOT.glob("*.dist-info/RECORD"))
    return {line.split(",")[0].split("/")[0] for record in records for line in record.splitlines()}


def is_own(path: Path) -> bool:
    if path == ROOT or not path.is_relative_to(ROOT) or not os.path.exists(path):
        return False
    top = path.relative_to(ROOT).parts[0]
    return top not in installed_names() and top not in (ADAPTER.name, BUILD_FOLDER.name)


def own_sources(folder: Path = ROOT) -> list[Path]:
    return [path for path in sorted(folder.rglob("*.py")) if path.is_file() and is_own(path)]


def shown(path: Path) -> str:
    return path.relative_to(ROOT).as_posix()


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
    return ", ".join(names[:MAX_LISTED]) + more or "nothing"


def enter_folder() -> None:
    """Makes relative paths work as on a laptop, for reading the code's files and for making new ones."""
    if os.access(ROOT, os.W_OK):
        os.chdir(ROOT)
        return
    os.chdir(tempfile.mkdtemp(prefix="code-"))
    for path in ROOT.iterdir():
        if path not in (ADAPTER, BUILD_FOLDER):
            os.symlink(path, path.name)
