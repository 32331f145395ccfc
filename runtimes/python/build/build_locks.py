"""Has uv or Poetry write the project's pins as requirements for pip."""

from __future__ import annotations

import os
import re
import ssl
from ast import literal_eval
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from build_context import Build, Ended, Project, restored
from build_venv import Venv
from build_versions import RUNNING, allows

UV = ["uv==0.13.15"]
POETRY = [
    "poetry==2.5.3; python_version >= '3.10'",
    "poetry-plugin-export==1.10.1; python_version >= '3.10'",
    "poetry==2.2.1; python_version < '3.10'",
    "poetry-plugin-export==1.9.0; python_version < '3.10'",
]

PYPROJECT = Path("pyproject.toml")


class Export(NamedTuple):
    requirements: str
    # False for a lock that was made for other versions of Python.
    fits: bool


class Tool:
    def __init__(self, build: Build, name: str, pins: list[str]) -> None:
        build.log(f"Reading the project with {name}.")
        self.build = build
        self.name = name
        self.venv = Venv(build, name)
        self.venv.install_tools(*pins)
        self.lock = Path(f"{name}.lock")
        self.exported = build.scratch / "exported.txt"

    def run(self, *arguments: str, env: dict[str, str]) -> Ended:
        command = [str(self.venv.bin / self.name), *arguments]
        return self.build.run(command, subject=f"{self.name} {arguments[0]}", env=env, is_quiet=True)

    def pip_settings(self) -> dict[str, str]:
        """From pip's files and variables, the latter first."""
        listing = self.venv.pip("config", "list", is_quiet=True).check().output
        found = re.findall(r"^(global|install|:env:)\.(\S+?)=(.*)$", listing, re.MULTILINE)
        ranks = ["global", "install", ":env:"]
        return {
            name: literal_eval(value)
            for _, name, value in sorted(found, key=lambda each: ranks.index(each[0]))
        }

    def warn_of_stale_lock(self) -> None:
        self.build.has_stale_lock = True
        self.build.warn(
            f"{self.lock} does not match pyproject.toml, so {self.name} chose some versions afresh. "
            f'Run "{self.name} lock", and deploy again.'
        )


def export_uv(build: Build, project: Project) -> Export:
    uv = Tool(build, "uv", UV)
    pip = uv.pip_settings()
    env = {**build.env, "UV_PYTHON": uv.venv.python, "UV_PYTHON_DOWNLOADS": "never"}
    env["UV_CACHE_DIR"] = str(build.scratch / "uv-cache")

    def export() -> str:
        flags = ["--frozen", "--no-default-groups", "--no-header", "--no-annotate", "--no-emit-project"]
        members = [] if re.search(r"(?m)^\[project\]", PYPROJECT.read_text("utf-8")) else ["--all-packages"]
        uv.run("export", *flags, *members, "--quiet", "--output-file", str(uv.exported), env=env).check()
        return uv.exported.read_text("utf-8")

    with restored(PYPROJECT, uv.lock):
        pins = export() if uv.lock.exists() else None
        fits = allows(build, project, RUNNING)
        # The check compares indexes too, and the lock knows nothing of this machine's.
        own = {
            name: value
            for name, value in env.items()
            if name != "UV_DEFAULT_INDEX" or name in build.variables
        }
        if pins is None or (fits and uv.run("lock", "--check", "--offline", env=own).code != 0):
            allow_running_python(build, project)
            flags = ["--no-index"] if pip.get("no-index", "").lower() in ("1", "true", "yes", "on") else []
            settings = {**env, **uv_settings(pip), **build.variables}
            if any(index["isDefault"] for index in project["indexes"]):
                settings.pop("UV_DEFAULT_INDEX", None)
            uv.run("lock", *flags, env=settings).check()
            locked, pins, fits = pins, export(), True
            if locked is not None and versions_in(locked) != versions_in(pins):
                uv.warn_of_stale_lock()
    return Export("\n".join([*uv_indexes(build, project), pins]), fits)


def versions_in(pins: str) -> list[str]:
    return re.findall(r"(?m)^(?:-e )?\S+(?: @ \S+)?", pins)


def uv_settings(pip: dict[str, str]) -> dict[str, str]:
    settings = {
        "UV_DEFAULT_INDEX": pip.get("index-url"),
        "UV_INDEX": pip.get("extra-index-url"),
        # As pip does, it then takes the best version that any index has.
        "UV_INDEX_STRATEGY": pip.get("extra-index-url") and "unsafe-best-match",
        "UV_FIND_LINKS": ",".join(pip.get("find-links", "").split()),
        "UV_INSECURE_HOST": pip.get("trusted-host"),
        "SSL_CERT_FILE": authorities(pip),
        "ALL_PROXY": pip.get("proxy"),
    }
    return {name: value for name, value in settings.items() if value}


def authorities(pip: dict[str, str]) -> str | None:
    """The file of certificates that pip trusts."""
    return pip.get("cert") or os.environ.get("REQUESTS_CA_BUNDLE") or ssl.get_default_verify_paths().cafile


def uv_indexes(build: Build, project: Project) -> list[str]:
    """The project's own indexes as options for pip, with the logins that uv would use."""
    given = {name: build.variables.get(name, "").split() for name in ("UV_DEFAULT_INDEX", "UV_INDEX")}
    # Each may have a name before it.
    indexes = [
        (name == "UV_DEFAULT_INDEX", re.sub(r"^[\w-]+=", "", url)) for name in given for url in given[name]
    ]
    for index in project["indexes"]:
        prefix = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', index['name'].upper())}"
        login = [quote(build.env.get(f"{prefix}_{part}", ""), safe="") for part in ("USERNAME", "PASSWORD")]
        url = index["url"].replace("://", f"://{':'.join(login)}@", 1) if any(login) else index["url"]
        indexes.append((index["isDefault"], url))
    # --index-url discards the extra indexes before it.
    options = [
        f"--{'' if is_default else 'extra-'}index-url {url}"
        for is_default, url in sorted(indexes, key=lambda each: not each[0])
    ]
    hosts = [urlsplit(url).netloc.rpartition("@")[2] for _, url in indexes if url.startswith("http:")]
    return [*options, *(f"--trusted-host {host}" for host in hosts)]


def export_poetry(build: Build, project: Project) -> Export:
    poetry = Tool(build, "poetry", POETRY)
    env = {
        **build.env,
        "VIRTUAL_ENV": str(poetry.venv.home),
        "PATH": f"{poetry.venv.bin}:{build.env['PATH']}",
        "POETRY_VIRTUALENVS_CREATE": "false",
        "POETRY_KEYRING_ENABLED": "false",
        "POETRY_NO_INTERACTION": "1",
        "POETRY_CACHE_DIR": str(build.scratch / "poetry-cache"),
    }
    fits = allows(build, project, RUNNING)
    export = ["export", "--with-credentials", "--output", str(poetry.exported)]
    with restored(PYPROJECT, poetry.lock):
        ended = poetry.run(*export, env=env) if poetry.lock.exists() else None
        if ended is None or ("poetry lock" in ended.output and ended.code != 0):
            if ended:
                poetry.warn_of_stale_lock()
            allow_running_python(build, project)
            env = {**env, **add_poetry_sources(poetry.pip_settings()), **build.variables}
            poetry.run("lock", env=env).check()
            ended, fits = poetry.run(*export, env=env), True
        ended.check()
    return Export(poetry.exported.read_text("utf-8"), fits)


def add_poetry_sources(pip: dict[str, str]) -> dict[str, str]:
    """Poetry takes an index only from pyproject.toml. Answers with the variables that hold the logins."""
    settings = {"REQUESTS_CA_BUNDLE": authorities(pip), "ALL_PROXY": pip.get("proxy")}
    env = {name: value for name, value in settings.items() if value}
    urls = [pip.get("index-url", ""), *pip.get("extra-index-url", "").split()]
    for number, url in enumerate(urls):
        parts = urlsplit(url)
        if parts.hostname is None:
            continue
        address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        priority = "supplemental" if number else "primary"
        with PYPROJECT.open("a", encoding="utf-8") as file:
            file.write(
                f'\n[[tool.poetry.source]]\nname = "pip{number}"\nurl = "{address}"\npriority = "{priority}"\n'
            )
        if parts.username:
            env[f"POETRY_HTTP_BASIC_PIP{number}_USERNAME"] = unquote(parts.username)
            env[f"POETRY_HTTP_BASIC_PIP{number}_PASSWORD"] = unquote(parts.password or "")
    return env


def allow_running_python(build: Build, project: Project) -> None:
    """Neither tool resolves on a Python that the project does not allow. The owner has been warned of that."""
    if not allows(build, project, RUNNING):
        text = PYPROJECT.read_text("utf-8")
        PYPROJECT.write_text(
            re.sub(r"(?m)^((?:requires-)?python\s*=).*", rf'\1 "=={RUNNING}"', text), "utf-8"
        )
