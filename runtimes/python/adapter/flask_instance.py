"""Flask's tutorial, and so many apps, make an `instance` folder beside the code as they start."""

from __future__ import annotations

import os
from pathlib import Path

import flask

from .files import ROOT


def move_instance_folders() -> None:
    """Where the code's folder is read-only, a new one goes to the working folder, as other new files do."""
    find, working = flask.Flask.auto_find_instance_path, Path.cwd()

    def find_writable(app: flask.Flask) -> str:
        usual = find(app)
        return usual if os.path.exists(usual) else str(working / "instance")

    if not os.access(ROOT, os.W_OK):
        flask.Flask.auto_find_instance_path = find_writable  # type: ignore[assignment,method-assign]
