"""Picks the style for `auto`. Whatever release 0.1.20 called correctly keeps the style that it had."""

from __future__ import annotations

import flask

from .errors import EntrypointError
from .exports import Export, google_kind, is_googles
from .launchers import is_launcher, never_returns
from .settings import Settings, is_event_convention
from .signatures import (
    CONTEXT_NAMES,
    EVENT_NAMES,
    REQUEST_NAMES,
    accepts,
    app_style,
    parameter_names,
    positional,
)
from .source import SUBSCRIPT, UNKNOWN, parameter_uses, source_of
from .styles import fission

PROXY_FIELDS = r"\b(statusCode|requestContext|queryStringParameters|httpMethod|isBase64Encoded)\b"
YANDEX_SIGNS = r"(?i)yandex|\bydb\b|\b(context|ctx)\.(token|request_id|function_folder_id)\b"
AWS_SIGNS = (
    r"""aws_|\bawsgi\b|\b(rawPath|rawQueryString|invoked_function_arn|log_\w+_name)\b|\[["']http["']\]"""
)
DICTIONARY_USES = {SUBSCRIPT, "get", "items", "keys"}
FLASK_REQUEST_USES = {"args", "get_json", "get_data", "form", "files", "method", "json"}


def detect_style(export: Export, settings: Settings) -> str:
    if style := app_style(export.value, export.name):
        return style
    if is_googles(export.name):
        return "http"
    check_for_launcher(export)
    if is_event_convention(settings):
        warn_of_other_shapes(export)
        return "event"
    if is_lambda(export):
        return cloud_of(export)
    if google_kind(export.name):
        raise no_style_for(export, ", which takes one of Google's events")
    if not fission.can_call(export.value):
        raise no_style_for(export)
    return one_argument_style(export) if fission.takes_context(export.value) else "fission"


def no_style_for(export: Export, reason: str = "") -> EntrypointError:
    name = export.name
    return EntrypointError(
        f"No style can call {export}{reason}. Write it as {name}(), {name}(context), "
        f"{name}(request) with Flask's request, or {name}(event, context), or name a WSGI or ASGI app."
    )


def check_for_launcher(export: Export) -> None:
    definition = export.source.function_named(export.name)
    advice = 'Put the app in a top-level variable named "app", or name it in the entrypoint.'
    if definition and never_returns(definition):
        raise EntrypointError(f"{export} starts a server, so a call would never end. {advice}")
    if definition and is_launcher(definition) and export.source.mentions(r"\bapp\w*(\(\))?\.run\("):
        export.warnings.append(f"{export} seems to start a server, and each call would wait for it. {advice}")


def is_lambda(export: Export) -> bool:
    """Whether it is known by its name and parameters alone."""
    function, names = export.value, parameter_names(export.value)
    if not names:
        return export.name == "lambda_handler" and accepts(function, 2)
    if not accepts(function, 2):
        return False
    if not fission.can_call(function):
        if names[0] not in EVENT_NAMES and names[1] not in CONTEXT_NAMES and export.name != "lambda_handler":
            warn_of_guess(export, "lambda")
        return True
    # With defaults or under a decorator, it could be called with a context or with nothing.
    if names[0] in CONTEXT_NAMES or "request" in uses_of(export):
        return False
    is_named_so = names[0] in EVENT_NAMES or any(name in CONTEXT_NAMES for name in names[1:2])
    if is_named_so and (not accepts(function, 1) or answers_as_lambda(export)):
        return True
    if is_named_so and not fission.takes_context(function):
        warn_of_guess(export, "fission")
    return False


def one_argument_style(export: Export) -> str:
    name = parameter_names(export.value)[0]
    if name in CONTEXT_NAMES:
        return "fission"
    uses = uses_of(export)
    if "request" in uses:
        return "fission"
    if uses & DICTIONARY_USES or (name in EVENT_NAMES and answers_as_lambda(export)):
        return cloud_of(export)
    if attributes := uses - {UNKNOWN, "__dict__", "__class__"}:
        check_request_attributes(export, attributes)
        return "http"
    if name in (*EVENT_NAMES, *REQUEST_NAMES) and (UNKNOWN in uses or is_lambda_shaped(export)):
        warn_of_guess(export, "fission")
    return "fission"


def check_request_attributes(export: Export, attributes: set[str]) -> None:
    """Another platform's request, such as Azure's, has other attributes than Flask's."""
    foreign = sorted(attributes - {*dir(flask.Request({}))})
    lack = f"reads {', '.join(f'.{name}' for name in foreign)}, which Flask's request lacks"
    if len(foreign) == len(attributes):
        raise no_style_for(export, f", as it {lack}")
    if foreign:
        export.warnings.append(f'{export} is called in the style "http", but {lack}. Check handler_style.')


def cloud_of(export: Export) -> str:
    if export.name == "lambda_handler" or mentions(export, AWS_SIGNS):
        return "lambda"
    if mentions(export, YANDEX_SIGNS):
        return "yandex"
    if (export.source.path.name, export.name) != ("index.py", "handler"):
        return "lambda"
    # This is Yandex's usual name, and CloudFormation's. Their events differ in these two fields.
    if mentions(export, r"""(event\[|event\.get\()["'](body|headers)"""):
        export.warnings.append(
            f'{export} is called as on Yandex Cloud. For AWS, set handler_style to "lambda".'
        )
    return "yandex"


def warn_of_other_shapes(export: Export) -> None:
    if is_lambda_shaped(export):
        shape, style = "a Lambda handler", "lambda"
    elif parameter_names(export.value)[:1] == ["request"] and uses_of(export) & FLASK_REQUEST_USES:
        shape, style = "a handler of Flask's request", "http"
    else:
        return
    export.warnings.append(
        f'{export} looks like {shape}, but is called in the style "event": it gets the JSON body, '
        f'and its result is sent as JSON. Set handler_style to "{style}", or to "event" to keep this.'
    )


def warn_of_guess(export: Export, style: str) -> None:
    export.warnings.append(
        f'The style "{style}" is a guess for {export}. Set handler_style to confirm or change it.'
    )


def is_lambda_shaped(export: Export) -> bool:
    return export.name == "lambda_handler" or export.is_mangum or mentions(export, PROXY_FIELDS)


def answers_as_lambda(export: Export) -> bool:
    """A status code alone may be the function's own data."""
    has_envelope = mentions(export, r"\bstatusCode\b") and mentions(export, r"""["']body["']|\bbody=""")
    return export.name == "lambda_handler" or has_envelope


def uses_of(export: Export) -> set[str]:
    return parameter_uses(export.value, positional(export.value)[0].name)


def mentions(export: Export, pattern: str) -> bool:
    return (source_of(export.value) or export.source).mentions(pattern)
