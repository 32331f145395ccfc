"""Builds the code in the working directory as its order says.

It runs in Fission's stock builder, in the local engine and in the base image of the pods driver.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from build_bytecode import compile_packages, drop_bytecode_if_too_large
from build_cache import Cache
from build_context import FOLDER, Build, BuildFailure, Order, restored
from build_dependencies import install_dependencies, install_project
from build_links import replace_links
from build_variables import SEALED, file_time, read_variables, warn_of_leaks
from build_venv import Venv
from build_versions import warn_of_python

ORDER = FOLDER / "order.json"
REPORT = FOLDER / "report.json"
SCRIPT = FOLDER / "build"
ADAPTER = Path("sless_adapter.py")
NAMES_FILES = re.compile(
    r"(PIP|UV)_(CONSTRAINT|REQUIREMENT|OVERRIDE|FIND_LINKS|CONFIG_FILE|(EXTRA_|DEFAULT_)?INDEX(_URL)?)"
)


def main(build: Build) -> None:
    order: Order = json.loads(ORDER.read_bytes())
    if "needsVariables" in order and not build.variables:
        raise BuildFailure("The build's variables were discarded when it first ended. Deploy again.")
    planned = json.loads(REPORT.read_bytes())["warnings"] if REPORT.exists() else []
    for warning in planned:
        build.warn(warning)
    ORDER.unlink()
    SEALED.unlink(missing_ok=True)
    shutil.rmtree(SCRIPT, ignore_errors=True)
    warn_of_python(build, order)

    cache = Cache(build, order["cache"])
    installed_at: float | None = time.time()
    with restored(ADAPTER), discarding_on_failure(cache):
        # setuptools would take it for one of the project's modules.
        ADAPTER.unlink(missing_ok=True)
        if "source" in order or "command" in order:
            installed_at = follow(build, cache, order)
    needs_server = "server" in order and not os.environ.get("SLESS_HAS_SERVER")
    if needs_server and not install_server(build, cache, order["server"]):
        installed_at = None
    drop_bytecode_if_too_large(build, order["limits"])
    cache.prune()

    report: dict[str, object] = {"format": 1, "warnings": build.warnings}
    keys = keys_of(build, order)
    if keys and installed_at:
        own = build.warnings[len(planned) :]
        report["installed"] = {"key": keys[0], "at": installed_at * 1000, "warnings": own}
    REPORT.write_text(json.dumps(report))
    if "DEPLOY_PKG" in os.environ:
        build.root.rename(os.environ["DEPLOY_PKG"])


@contextmanager
def discarding_on_failure(cache: Cache) -> Iterator[None]:
    try:
        yield
    except BuildFailure:
        cache.discard_saved()
        raise


def keys_of(build: Build, order: Order) -> list[str]:
    """A variable can name files to pip, which the deploy did not take into its keys."""
    settings = [value for name, value in build.variables.items() if NAMES_FILES.fullmatch(name)]
    # uv lets an index have a name before it.
    is_local = any(not re.match(r"([\w-]+=)?https?:", word) for value in settings for word in value.split())
    # requirements.txt can take its index from a variable of any name.
    has_path = any(value.startswith(("./", "file:")) for value in build.variables.values())
    return [] if is_local or has_path else order["cache"]["keys"]


def follow(build: Build, cache: Cache, order: Order) -> float | None:
    """Returns the time of the install, which may be an earlier build's, or None if it must not be reused."""
    started_at = file_time(build)
    installed_at: float | None = time.time()
    venv = Venv(build, "packages")

    def install() -> bool:
        install_dependencies(build, venv, order)
        compile_packages(build, venv)
        if build.has_stale_lock and order["cache"]["needsLock"]:
            build.log(
                "Every build installs afresh, since the lock file could not be followed, "
                "and a dependency is on a branch or a URL."
            )
            return False
        return True

    keys = keys_of(build, order)
    if "source" in order and keys:
        installed_at = cache.fill(venv, keys[0], install)
    elif "source" in order:
        build.log("Every build installs afresh, since the project has a dependency on a path or a branch.")
        install()
    install_project(build, venv, order)
    command_at = file_time(build)
    if "command" in order:
        build.run(["sh", "-c", order["command"]], env=venv.activated(), subject="build_command").check()
    replace_links(build, venv.home)
    venv.move_to(FOLDER / "packages")
    warn_of_leaks(build, started_at, command_at)
    return installed_at


def install_server(build: Build, cache: Cache, pins: str) -> bool:
    requirements = build.scratch / "server.txt"
    requirements.write_text(pins)
    venv = Venv(build, "server")

    def install() -> bool:
        build.log("Installing the server for ASGI apps.")
        venv.install_tools("--requirement", str(requirements))
        compile_packages(build, venv)
        return True

    try:
        cache.fill(venv, f"server-{sha256(pins.encode()).hexdigest()[:32]}", install)
    except BuildFailure as failure:
        # Only an ASGI app needs it, and that says so as it loads.
        build.log(str(failure))
        build.warn("uvicorn could not be installed, so the function cannot be an ASGI app.")
        return False
    venv.move_to(FOLDER / "server")
    return True


def leave_failure(build: Build) -> None:
    """Fission starts a failed build again in the half-built folder, and reports only its last try."""
    SCRIPT.mkdir(parents=True, exist_ok=True)
    log = "\n".join(build.logged)
    (SCRIPT / "__main__.py").write_text(f"print({log!a})\nraise SystemExit(1)\n")


# Fission's builder outlives a build, so nothing is left in its caches.
with tempfile.TemporaryDirectory(prefix="sless-build-") as scratch:
    this = Build(Path.cwd(), Path(scratch).resolve(), read_variables())
    try:
        main(this)
    except Exception as failure:
        this.log(str(failure) if isinstance(failure, BuildFailure) else traceback.format_exc())
        leave_failure(this)
        sys.exit(1)
