"""A WSGI app, such as Flask's or Django's."""

from __future__ import annotations

from typing import Any

from sless_pywsgi import WsgiApp

from ..django_project import django_settings, warnings_for, with_static_files
from ..exports import Export
from ..settings import Settings
from ..signatures import is_async, may_accept


def can_call(app: Any) -> bool:
    return callable(app) and may_accept(app, 2) and not is_async(app)


def wrap(export: Export, _: Settings) -> WsgiApp:
    app: WsgiApp = export.value
    django = django_settings()
    if django is None:
        return app
    export.warnings += warnings_for(django)
    return with_static_files(app, django)
