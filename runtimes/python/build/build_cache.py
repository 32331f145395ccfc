"""The function's build cache: one tar file for each virtual environment."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from build_context import Build, CacheOrder
from build_venv import Venv

# As in src/languages/build-order.ts.
TOP = Path(tempfile.gettempdir()) / "sless-build-cache"
LIFETIME_SEC = 7 * 24 * 3600
MOST_FUNCTIONS = 10
MOST_BYTES = float(os.environ.get("SLESS_BUILD_CACHE_MB", "512")) * 1024 * 1024

TAR_HEADER_BYTES = 1024
NOTES = "install.json"
SERVER = re.compile(r"server-\w+")


class Cache:
    def __init__(self, build: Build, order: CacheOrder) -> None:
        self.build = build
        self.folder = TOP / order["folder"]
        self.used: set[str] = set()
        self.saved: list[Path] = []
        # An install that this build cannot use would count against its disk limit.
        self._keep_only(lambda entry: entry.name in order["keys"] or bool(SERVER.fullmatch(entry.name)))

    def fill(self, venv: Venv, key: str, install: Callable[[], bool]) -> float | None:
        """Fills the environment from the cache, or else by installing.

        `install` says whether its result may be reused. If so, the time of the install is returned.
        """
        self.used.add(key)
        entry = self.folder / key
        saved_at = time_of(entry)
        if not is_expired(saved_at) and self._restore(entry, venv):
            when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(saved_at))
            self.build.log(f"Reusing the {venv.home.name} installed at {when}.")
            return saved_at
        earlier_warnings = len(self.build.warnings)
        if not install():
            return None
        # A build succeeds even if its cache cannot be written.
        with suppress(OSError):
            self._save(entry, venv, self.build.warnings[earlier_warnings:])
        return time.time()

    def prune(self) -> None:
        """Keeps only what this build used. Of the other functions' caches in Fission's builder, the newest stay."""
        self._keep_only(lambda entry: entry.name in self.used)
        others = sorted({*TOP.glob("*")} - {self.folder}, key=time_of, reverse=True)
        for index, folder in enumerate(others):
            if index >= MOST_FUNCTIONS - 1 or is_expired(time_of(folder)):
                shutil.rmtree(folder, ignore_errors=True)

    def discard_saved(self) -> None:
        """For a build that has failed, perhaps because of what it installed."""
        self._keep_only(lambda entry: entry not in self.saved)

    def _keep_only(self, is_kept: Callable[[Path], bool]) -> None:
        with suppress(OSError):
            for entry in self.folder.glob("*"):
                if not is_kept(entry) or is_expired(time_of(entry)):
                    entry.unlink(missing_ok=True)

    def _restore(self, entry: Path, venv: Venv) -> bool:
        unpacked = Path(tempfile.mkdtemp(dir=self.build.scratch))
        if not self._tar("-x", "-o", "-f", str(entry), "-C", str(unpacked)):
            return False
        notes = json.loads((unpacked / NOTES).read_bytes())
        (unpacked / NOTES).unlink()
        venv.adopt(unpacked, notes["python"])
        for warning in notes["warnings"]:
            self.build.warn(warning)
        return True

    def _save(self, entry: Path, venv: Venv, warnings: list[str]) -> None:
        if sum(TAR_HEADER_BYTES + path.lstat().st_size for path in venv.home.rglob("*")) > MOST_BYTES:
            self.build.log(f"The install is not cached, since it has more than {MOST_BYTES / 2**20:g} MB.")
            return
        # pip notes there the URL that a package came from, which may hold the value of a variable.
        for origin in venv.site.glob("*.dist-info/direct_url.json") if self.build.variables else []:
            origin.unlink()
        self.saved.append(entry)
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = entry.with_suffix(f".{os.getpid()}")
        notes = venv.home / NOTES
        notes.write_text(json.dumps({"python": venv.python, "warnings": warnings}))
        paths = [f"./{path.relative_to(venv.home)}" for path in venv.installed()]
        is_written = self._tar("-c", "-f", str(draft), "-C", str(venv.home), *paths)
        notes.unlink()
        if is_written:
            draft.rename(entry)

    def _tar(self, *words: str) -> bool:
        build = self.build
        return build.run(["tar", *words], subject="tar", env=build.machine_env, is_quiet=True).code == 0


def time_of(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_mtime
    return 0


def is_expired(saved_at: float) -> bool:
    return time.time() - saved_at > LIFETIME_SEC
