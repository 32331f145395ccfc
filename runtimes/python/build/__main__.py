"""Builds the code in the working directory as its order says.

It runs in Fission's stock builder, in the local engine and in the base image of the pods driver.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
import time
import traceback
from pathlib import Path

from build_context import FOLDER, Build, BuildFailure, Order, restored
from build_dependencies import install_dependencies
from build_links import replace_links
from build_variables import SEALED, read_variables, warn_of_leaks
from build_venv import Venv
from build_versions import warn_of_python

ORDER = FOLDER / "order.json"
REPORT = FOLDER / "report.json"
SCRIPT = FOLDER / "build"
ADAPTER = Path("sless_adapter.py")


def main(build: Build) -> None:
    order: Order = json.loads(ORDER.read_bytes())
    if "needsVariables" in order and not build.variables:
        raise BuildFailure("The build's variables were discarded when it first ended. Deploy again.")
    for warning in json.loads(REPORT.read_bytes())["warnings"] if REPORT.exists() else []:
        build.warn(warning)
    ORDER.unlink()
    SEALED.unlink(missing_ok=True)
    shutil.rmtree(SCRIPT, ignore_errors=True)
    warn_of_python(build, order)

    with restored(ADAPTER):
        # setuptools would take it for one of the project's modules.
        ADAPTER.unlink(missing_ok=True)
        if "source" in order or "command" in order:
            follow(build, order)
    if "server" in order and not os.environ.get("SLESS_HAS_SERVER"):
        install_server(build, order["server"])

    REPORT.write_text(json.dumps({"format": 1, "warnings": build.warnings}))
    if "DEPLOY_PKG" in os.environ:
        build.root.rename(os.environ["DEPLOY_PKG"])


def follow(build: Build, order: Order) -> None:
    started_at = time.time()
    venv = Venv(build, "packages")
    install_dependencies(build, venv, order)
    installed_at = time.time()
    if "command" in order:
        build.run(["sh", "-c", order["command"]], env=venv.activated(), subject="build_command").check()
    replace_links(build, venv.home)
    venv.move_to(FOLDER / "packages")
    warn_of_leaks(build, started_at, installed_at)


def install_server(build: Build, pins: str) -> None:
    build.log("Installing the server for ASGI apps.")
    requirements = build.scratch / "server.txt"
    requirements.write_text(pins)
    venv = Venv(build, "server")
    try:
        venv.install_tools("--requirement", str(requirements))
    except BuildFailure as failure:
        # Only an ASGI app needs it, and that says so as it loads.
        build.log(str(failure))
        build.warn("uvicorn could not be installed, so the function cannot be an ASGI app.")
    else:
        venv.move_to(FOLDER / "server")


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
