"""Imports the user's code, picks what to call and in which style, and makes an app of it."""

from __future__ import annotations

from typing import Any

from .choose import choose_export
from .detect import detect_style
from .entrypoint import import_file, locate, prepare_imports
from .errors import EntrypointError
from .exports import Exports
from .flask_instance import move_instance_folders
from .frameworks import watch_frameworks
from .launchers import without_launchers
from .settings import Settings
from .source import Source
from .sqlite import WARNING, SharedConnections, one_at_a_time
from .styles import STYLES


def load_app(settings: Settings, warnings: list[str]) -> tuple[str, Any]:
    """Answers with the style and the app, which is WSGI for every style but `asgi`."""
    path, name = locate(settings["entrypoint"])
    base = prepare_imports(path)
    source = Source(path)
    move_instance_folders()
    connections = SharedConnections()
    with without_launchers(source), connections.watching():
        export = choose_export(Exports(import_file(path, base), source), name, settings)
    style = settings.get("style") or detect_style(export, settings)
    if not STYLES[style].can_call(export.value):
        raise EntrypointError(
            f'{export} cannot be called in the style "{style}", which needs {STYLES[style].needs}. '
            "Change it, or set handler_style."
        )
    app = STYLES[style].wrap(export, settings)
    watch_frameworks()
    # An ASGI app's async code has one thread, as on its own server.
    if style != "asgi" and connections.are_kept():
        app = one_at_a_time(app)
        warnings.append(WARNING)
    warnings += export.warnings
    return style, app
