"""One build's order, folders, environment and log."""

from __future__ import annotations

import os
import signal
import subprocess
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from build_redact import spellings_of

FOLDER = Path("sless_adapter.d")

# Fission's builder gives up on a line of 64 KB.
LONGEST_LINE = 4000
KEPT_LINES = 2000


class Index(TypedDict):
    name: str
    url: str
    isDefault: bool


class Project(TypedDict, total=False):
    """As `PythonProject` in src/languages/build-order.ts."""

    dependencies: list[str]
    isPackage: bool
    pythons: list[str]
    indexes: list[Index]


class CacheOrder(TypedDict):
    folder: str
    keys: list[str]
    needsLock: bool


class Limits(TypedDict):
    zippedBytes: int
    unpackedBytes: int
    files: int


class Order(TypedDict, total=False):
    """As `PythonOrder` in src/languages/build-order.ts."""

    source: str
    project: Project
    pinnedPython: str
    command: str
    needsVariables: bool
    server: str
    cache: CacheOrder
    limits: Limits


class BuildFailure(Exception):
    """Its message is all that the owner needs."""


@dataclass
class Ended:
    subject: str
    code: int
    # The last lines, with no variable hidden.
    output: str
    is_quiet: bool

    def check(self, advice: str = "") -> Ended:
        if self.code == 0:
            return self
        is_killed = self.code == -signal.SIGKILL
        cause = "killed, probably for lack of memory" if is_killed else f"exit code {self.code}"
        unseen = self.output if self.is_quiet else ""
        raise BuildFailure(f"{unseen}{self.subject} failed ({cause}).\n{advice}".strip())


class Build:
    def __init__(self, root: Path, scratch: Path, variables: dict[str, str]) -> None:
        self.root = root
        self.scratch = scratch
        self.variables = variables
        self.warnings: list[str] = []
        # Set if the lock file is out of date, or was made for another version of Python.
        self.has_stale_lock = False
        self.logged: deque[str] = deque(maxlen=KEPT_LINES)
        self.machine_env = {
            **os.environ,
            "PIP_NO_INPUT": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_ROOT_USER_ACTION": "ignore",
            "PIP_PROGRESS_BAR": "off",
            "PIP_CACHE_DIR": str(scratch / "pip-cache"),
            # Bytecode is tied to file times, which an archive does not keep.
            "PIP_COMPILE": "0",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
        }
        self.machine_env.pop("PYTHONPATH", None)
        self.env = {**self.machine_env, **variables}
        spellings = {text for value in variables.values() for text in spellings_of(value)}
        self._hidden = sorted(spellings, key=len, reverse=True)

    def redact(self, text: str) -> str:
        for spelling in self._hidden:
            text = text.replace(spelling, "***")
        return text

    def log(self, text: str) -> None:
        """Fission's builder reads stderr only once stdout has ended, so everything goes to stdout."""
        for line in self.redact(text).splitlines():
            self.logged.append(line[:LONGEST_LINE])
            print(self.logged[-1], flush=True)

    def warn(self, text: str) -> None:
        self.warnings.append(self.redact(text))
        self.log(f"Warning: {text}")

    def run(
        self, command: list[str], *, subject: str, env: dict[str, str] | None = None, is_quiet: bool = False
    ) -> Ended:
        kept: deque[str] = deque(maxlen=KEPT_LINES)
        with subprocess.Popen(
            command,
            env=env or self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as child:
            for line in child.stdout or []:
                kept.append(line)
                if not is_quiet:
                    self.log(line)
        return Ended(subject, child.returncode, "".join(kept), is_quiet)


@contextmanager
def restored(*paths: Path) -> Iterator[None]:
    """Afterwards each file is as it was, or is missing as it was."""
    before = {path: path.read_bytes() if path.exists() else None for path in paths}
    yield
    for path, content in before.items():
        if content is None:
            path.unlink(missing_ok=True)
        elif not path.exists() or path.read_bytes() != content:
            path.write_bytes(content)
