"""Reads the build's variables, and looks for them in its result."""

from __future__ import annotations

import json
import os
import sys
from base64 import urlsafe_b64decode

from build_context import FOLDER, Build
from build_redact import spellings_of

SEALED = FOLDER / "variables.sealed"

# A shorter text turns up in files by chance.
SHORTEST_LEAK = 8
MOST_NAMED = 5


def read_variables() -> dict[str, str]:
    text = os.environ.pop("SLESS_BUILD_VARIABLES", "{}")
    if len(sys.argv) > 1:
        key = urlsafe_b64decode(sys.argv[1].removeprefix("--key=") + "==")
        text = bytes(byte ^ key[index] for index, byte in enumerate(SEALED.read_bytes())).decode()
    return dict(json.loads(text))


def file_time(build: Build) -> float:
    """The time by the clock that stamps files, which lags behind `time.time()` by some milliseconds."""
    path = build.scratch / "clock"
    path.touch()
    return path.stat().st_mtime


def warn_of_leaks(build: Build, started_at: float, installed_at: float) -> None:
    """Looks through what the project's own commands wrote, and removes pip's records of where packages came from."""
    secrets = {
        name: [text.encode() for text in spellings_of(value) if min(len(text), len(value)) >= SHORTEST_LEAK]
        for name, value in build.variables.items()
    }
    leaks: dict[str, list[str]] = {}
    for path in sorted(build.root.rglob("*")) if secrets else []:
        name = path.relative_to(build.root)
        if path.name == "direct_url.json" and FOLDER in name.parents:
            path.unlink()
        elif path.is_file() and path.stat().st_mtime >= (
            installed_at if FOLDER in name.parents else started_at
        ):
            content = path.read_bytes()
            for variable, spellings in secrets.items():
                if any(text in content for text in spellings):
                    leaks.setdefault(variable, []).append(str(name))
    for variable, files in leaks.items():
        listed = ", ".join(files[:MOST_NAMED])
        build.warn(
            f"The build wrote the value of {variable} into {listed}, where it is stored with the code."
        )
