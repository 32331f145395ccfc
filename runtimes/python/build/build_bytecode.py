"""Compiles the installed packages, since a function cannot write bytecode and would compile them at every start."""

from __future__ import annotations

import shutil
import zlib
from pathlib import Path

from build_context import FOLDER, Build, Limits
from build_venv import Venv

# Leaves room for the code to grow.
SHARE = 0.95

# A zip holds two headers for each file, and each has its path.
HEADER_BYTES = 100


def compile_packages(build: Build, venv: Venv) -> None:
    """The bytecode is checked by its source's hash, because an archive does not keep file times."""
    site = str(venv.site)
    flags = ["-qq", "--invalidation-mode", "checked-hash", "-s", site, "-x", "/tests?/"]
    # A file that does not compile fails when it is imported, as it would without this.
    command = [venv.python, "-m", "compileall", *flags, site]
    build.run(command, subject="compileall", env=build.machine_env, is_quiet=True)


def drop_bytecode_if_too_large(build: Build, limits: Limits) -> None:
    if fits(build.root, limits):
        return
    build.log("Removing the packages' bytecode, since with it the code would pass an archive's limits.")
    for folder in [*FOLDER.rglob("__pycache__")]:
        shutil.rmtree(folder)


def fits(root: Path, limits: Limits) -> bool:
    files = [path for path in root.rglob("*") if path.is_file()]
    size = sum(path.stat().st_size for path in files)
    if len(files) > limits["files"] * SHARE or size > limits["unpackedBytes"] * SHARE:
        return False
    room = limits["zippedBytes"] * SHARE - sum(HEADER_BYTES + 2 * len(str(path)) for path in files)
    return size <= room or sum(len(zlib.compress(path.read_bytes())) for path in files) <= room
