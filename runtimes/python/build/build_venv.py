"""A virtual environment outside the code, which the machine's own pip fills."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import venv
from pathlib import Path

from build_context import FOLDER, Build, Ended

# Where pip clones a repository that is to be editable.
CLONES = FOLDER / "src"


def machine_pip(build: Build) -> Path:
    """A link to pip's package, in a folder that holds none of the machine's other packages."""
    link = build.scratch / "pip" / "pip"
    if not link.exists():
        # The local engine knows where it is, which saves starting pip to ask.
        package = os.environ.get("SLESS_PIP_PACKAGE") or ask_for_pip(build)
        link.parent.mkdir()
        link.symlink_to(package)
    return link


def ask_for_pip(build: Build) -> str:
    ask = ["sh", "-c", "pip3 --version || python3 -m pip --version"]
    answer = build.run(ask, subject="pip", env=build.machine_env, is_quiet=True).check().output
    return str(re.findall(r"^pip \S+ from (.*) \(python ", answer, re.MULTILINE)[0])


class Venv:
    def __init__(self, build: Build, name: str) -> None:
        self.build = build
        self.home = build.scratch / name
        self.bin = self.home / "bin"
        self.python = str(self.bin / "python")
        self.site = self.home / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
        venv.create(self.home, symlinks=True)
        self._pip = [self.python, str(machine_pip(build))]
        for program in ("pip", "pip3"):
            (self.bin / program).write_text(f'#!/bin/sh\nexec {shlex.join(self._pip)} "$@"\n')
            (self.bin / program).chmod(0o755)
        self._own = {*self.home.iterdir(), *self.bin.iterdir()}

    def activated(self) -> dict[str, str]:
        env = self.build.env
        # `python -m pip` is as common in a build command as `pip`.
        paths = [str(machine_pip(self.build).parent), *filter(None, [env.get("PYTHONPATH")])]
        path = f"{self.bin}{os.pathsep}{env.get('PATH', '')}"
        return {**env, "VIRTUAL_ENV": str(self.home), "PATH": path, "PYTHONPATH": os.pathsep.join(paths)}

    def pip(self, *arguments: str, env: dict[str, str] | None = None, is_quiet: bool = False) -> Ended:
        return self.build.run([*self._pip, *arguments], subject="pip", env=env, is_quiet=is_quiet)

    def install(self, *arguments: str) -> Ended:
        command = ["install", "--no-warn-script-location", "--src", str(CLONES.resolve()), *arguments]
        ended = self.pip(*command)
        if ended.code == 0 or "(from versions: none)" not in ended.output:
            return ended
        # pip says the same of a package that does not exist and of an index that is away, unless it is verbose.
        again = self.pip(*command, "-vv", "--retries", "0", is_quiet=True)
        for line in re.findall(r"Could not fetch URL (?!\S+ 404 ).*", again.output)[-1:]:
            self.build.log(line)
        return again if again.code == 0 else ended

    def install_tools(self, *arguments: str) -> None:
        """The owner's index may hold only the owner's packages, so the machine's is asked first."""
        ended = self.pip("install", *arguments, env=self.build.machine_env, is_quiet=True)
        if ended.code != 0 and self.build.variables:
            ended = self.pip("install", *arguments, is_quiet=True)
        ended.check()

    def installed(self) -> list[Path]:
        """Its packages' folder, and the programs and data that those brought."""
        return [self.site, *{*self.home.iterdir(), *self.bin.iterdir()} - self._own]

    def adopt(self, home: Path, python: str) -> None:
        """Takes over what was installed in another environment, whose programs name that one's Python."""
        self.site.rmdir()
        (home / self.site.relative_to(self.home)).rename(self.site)
        for program in home.glob("bin/*"):
            content = program.read_bytes() if program.is_file() else b""
            if content.startswith(b"#!"):
                program.write_bytes(content.replace(python.encode(), self.python.encode(), 1))
        shutil.copytree(home, self.home, symlinks=True, dirs_exist_ok=True)

    def move_to(self, target: Path) -> None:
        """Lays its packages out as `pip install --target` would, with no path of this machine in them."""
        site, *others = self.installed()
        shutil.move(str(site), target)
        for path in others:
            self._keep(path, target / path.relative_to(self.home))
        for history in CLONES.glob("*/.git"):
            shutil.rmtree(history)

        # An editable install names the code's folder, which is another when the function runs.
        root = re.escape(str(self.build.root))
        up = os.path.relpath(self.build.root, target.resolve())
        for path in target.glob("*.pth"):
            path.write_text(re.sub(rf"(?m)^{root}(?=/|$)", up, path.read_text()))
        for path in target.glob("_*editable*.py"):
            here = f"__import__('os').path.abspath(__file__ + '/../{up}') + "
            path.write_text(re.sub(rf"""(['"]){root}(?=[/'"])""", here + r"\1", path.read_text()))

    def _keep(self, path: Path, copy: Path) -> None:
        copy.parent.mkdir(exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, copy, dirs_exist_ok=True)
            return
        shutil.copy2(path, copy)
        content = path.read_bytes()
        if content.startswith(b"#!"):
            copy.write_bytes(content.replace(self.python.encode(), b"/usr/bin/env python3", 1))
