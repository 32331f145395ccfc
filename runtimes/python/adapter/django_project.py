"""What `runserver` does for a Django project beyond calling its app, and what is worth a warning."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sless_pywsgi import Environ, WsgiApp

from .files import ROOT
from .request import ORIGINAL

STATIC_FILES = "django.contrib.staticfiles"


def django_settings() -> Any:
    settings = getattr(sys.modules.get("django.conf"), "settings", None)
    return settings if settings is not None and settings.configured else None


def warnings_for(settings: Any) -> list[str]:
    warnings = []
    if not settings.ALLOWED_HOSTS:
        allowed = "only localhost" if settings.DEBUG else "no host"
        warnings.append(f"Django's ALLOWED_HOSTS is empty, so it answers {allowed}. Add the function's host.")
    files = [Path(each["NAME"]) for each in settings.DATABASES.values() if "sqlite" in each.get("ENGINE", "")]
    if any(file.is_relative_to(ROOT) for file in files):
        fate = "is lost with each instance" if os.access(ROOT, os.W_OK) else "is read-only"
        warnings.append(
            f"Django's SQLite database is in the code's folder, which {fate}. Use a database server."
        )
    return warnings


def with_static_files(app: WsgiApp, settings: Any) -> WsgiApp:
    """Keeps links to static files under the prefix, and with DEBUG serves those files."""
    base = settings.STATIC_URL or ""
    is_own_path = base.startswith("/") and not base.startswith("//") and not settings.FORCE_SCRIPT_NAME
    if STATIC_FILES not in settings.INSTALLED_APPS or not is_own_path:
        return app
    storage = importlib.import_module(f"{STATIC_FILES}.storage").staticfiles_storage
    files: WsgiApp = importlib.import_module(f"{STATIC_FILES}.handlers").StaticFilesHandler(app)

    def answer(environ: Environ, start: Any) -> Iterable[bytes]:
        if settings.DEBUG and environ["PATH_INFO"].startswith(base):
            return files({**environ, "SCRIPT_NAME": ""}, start)
        # Django works this URL out once, and a function can be called under more than one prefix.
        url = environ[ORIGINAL].prefix + base
        if url != settings.STATIC_URL:
            settings.STATIC_URL = storage.base_url = url
        return app(environ, start)

    return answer
