"""Picks, among a module's exports, the one to call. A handler that release 0.1.20 called wins over an app."""

from __future__ import annotations

import ast
import re

from .exports import FACTORIES, Export, Exports, is_googles
from .launchers import is_launcher
from .settings import Settings, is_event_convention
from .signatures import APP_NAMES, accepts, app_style

USUAL_FUNCTIONS = ("main", "handler", "lambda_handler")
APP_STYLES = ("wsgi", "asgi")
ROUTE_DECORATOR = re.compile(r"\w+\.(route|api_route|get|post|put|patch|delete|head|options|websocket)\(")


def choose_export(exports: Exports, name: str | None, settings: Settings) -> Export:
    style = settings.get("style")
    if name:
        return named(exports, name, style)
    usual: tuple[str, ...] = USUAL_FUNCTIONS
    if is_event_convention(settings):
        usual = ("handle", *usual)
    if style in ("lambda", "yandex"):
        usual = ("lambda_handler", "handler", *usual)
    if style in APP_STYLES:
        found = exports.app() or exports.first_of(APP_NAMES) or made_app(exports) or exports.function(usual)
    elif style:
        found = exports.function(usual) or exports.first_of(APP_NAMES)
    else:
        found = function_or_app(exports, usual)
    if not found:
        raise exports.missing(f'no app, and no function named "{usual[0]}" or "{usual[1]}"')
    return found


def named(exports: Exports, name: str, style: str | None) -> Export:
    bare = name.removesuffix("()")
    found = exports.first_of([bare])
    if not found:
        raise exports.missing(f'no function named "{bare}"')
    is_factory = bare != name or style in APP_STYLES or (style is None and name in FACTORIES)
    return (is_factory and exports.app_made_by(found)) or found


def made_app(exports: Exports) -> Export | None:
    return exports.app_made_by(exports.first_of(FACTORIES))


def function_or_app(exports: Exports, usual: tuple[str, ...]) -> Export | None:
    function, app = exports.function(usual), exports.app()
    if function and function.is_mangum and function.value.lifespan != "off":
        # Its app is served as it is, which keeps streams and runs the lifespan once.
        return Export("app", function.value.app, exports.source)
    if function and (function.name in usual or is_googles(function.name)):
        is_apps_own = is_view_or_launcher(function, app)
    else:
        is_apps_own = not function or not app or is_helper(function)
    if not app:
        return (is_apps_own and made_app(exports)) or function
    if not function or function.value is app.value or is_apps_own:
        return app
    # A Lambda handler that hands its event to the app does serve it.
    if takes_one_at_most(function) or not exports.source.mentions(rf"\({app.name}\b"):
        function.warnings.append(
            f'{function} is called, and the app "{app.name}" beside it is not served. '
            f'To serve the app, set handler_style to "{app_style(app.value, app.name)}".'
        )
    return function


def is_view_or_launcher(function: Export, app: Export | None) -> bool:
    definition = function.source.function_named(function.name) if app or function.name == "main" else None
    if not definition:
        return False
    views = getattr(app.value, "view_functions", {}) if app else {}
    return (
        any(view is function.value for view in views.values())
        or any(ROUTE_DECORATOR.match(ast.unparse(each)) for each in definition.decorator_list)
        or function.source.mentions(rf"""["']/[^"'\n]*["'],\s*(endpoint=)?{function.name}\b""")
        or is_launcher(definition)
    )


def is_helper(function: Export) -> bool:
    """A file's only function is its handler if nothing else there has a use for it."""
    definition = function.source.function_named(function.name)
    mentions = len(re.findall(rf"\b{re.escape(function.name)}\b", function.source.text))
    if not definition or definition.decorator_list or mentions > 1:
        return True
    return function.name in FACTORIES or not takes_one_at_most(function)


def takes_one_at_most(function: Export) -> bool:
    return accepts(function.value, 0) or accepts(function.value, 1)
