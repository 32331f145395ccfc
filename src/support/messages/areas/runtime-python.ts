// What Python's adapter and server say. They keep their own English, which `catalogue.test.ts` compares with this.

export const sentences = {
  python_startup_failed: "The app's startup failed: {cause:message}",
  python_startup_failed_silently: "The app's startup failed: it gave no reason",
  python_defines_nothing: "{file} has {what:phrase}. It defines: nothing.",
  python_no_asgi_server:
    'This is an ASGI app, and the runtime has no server for it. Set handler_style to "asgi", so that a build adds one.',
  python_asgi_needs_stock_server:
    "An ASGI app needs Fission's own Python server, and this image has another.",
  python_export_missing: "{file} has {what:phrase}. It defines: {names:list}.",
  python_app_not_served:
    '{export:term} is called, and the app "{app}" beside it is not served. To serve the app, set handler_style to "{style}".',
  python_bad_header: "The handler's header {name} is not valid in HTTP.",
  python_no_style:
    "No style can call {export:term}. Write it as {name:word}(), {name:word}(context), {name:word}(request) with Flask's request, or {name:word}(event, context), or name a WSGI or ASGI app.",
  python_starts_server: "{export:term} starts a server, so a call would never end. {advice:phrase}",
  python_may_start_server:
    "{export:term} seems to start a server, and each call would wait for it. {advice:phrase}",
  python_http_doubtful:
    '{export:term} is called in the style "http", but {lack:phrase}. Check handler_style.',
  python_called_as_yandex:
    '{export:term} is called as on Yandex Cloud. For AWS, set handler_style to "lambda".',
  python_event_doubtful:
    '{export:term} looks like {shape:phrase}, but is called in the style "event": it gets the JSON body, and its result is sent as JSON. Set handler_style to "{style}", or to "event" to keep this.',
  python_style_guessed:
    'The style "{style}" is a guess for {export:term}. Set handler_style to confirm or change it.',
  python_style_mismatch:
    '{export:term} cannot be called in the style "{style}", which needs {needs:phrase}. Change it, or set handler_style.',
  python_utf16: "It has NUL bytes, as a file in UTF-16 does. Save it as UTF-8.",
  python_module_missing: 'Cannot find the module "{name}". {advice:phrase}',
  python_exit_while_loading: "sys.exit({code}) was called while the function was loading",
  python_folder_read_only: "{error}. The code's folder is read-only: write under /tmp.",
  django_no_allowed_hosts:
    "Django's ALLOWED_HOSTS is empty, so it answers {answers:phrase}. Add the function's host.",
  django_sqlite:
    "Django's SQLite database is in the code's folder, which {fate:phrase}. Use a database server.",
  python_entrypoint_missing:
    'The entrypoint "{entrypoint}" matches no file. The Python files are: {files:term}.',
  python_out_of_memory: "The function ran out of memory{limit:term}. Raise memory_mb.",
  python_pinned_flask_unusable:
    "The Flask that the code pins cannot be imported ({error}), so the runtime's is used.",
  python_result_not_json: "The result holds a {type:word}, which JSON cannot",
  python_sqlite_serial:
    "The code keeps a SQLite connection that it opened as it loaded, so an instance takes one call at a time. To take many, connect in each call.",
  handler_raised: "The handler raised {error}",
} as const;

export const phrases = {
  python_no_app_or_function: 'no app, and no function named "{first}" or "{second}"',
  python_no_function: 'no function named "{name}"',
  python_not_an_app: "{name:word} (of the type {type:word}, which is neither WSGI nor ASGI)",
  python_export: "{name:word}({parameters}) in {file:file}",
  python_takes_google_event: "{export:phrase}, which takes one of Google's events",
  python_export_lacks: "{export:phrase}, as it {lack:phrase}",
  python_reads_foreign: "reads {names}, which Flask's request lacks",
  python_name_the_app: 'Put the app in a top-level variable named "app", or name it in the entrypoint.',
  python_shape_lambda: "a Lambda handler",
  python_shape_flask: "a handler of Flask's request",
  python_form_fission: "a function of no argument, or of (context)",
  python_form_event: "a function of (event) or (event, context)",
  python_form_http: "a function of (request)",
  python_form_cloud: "a function of (event, context)",
  python_form_wsgi: "an app that takes (environ, start_response)",
  python_form_asgi: "an async app that takes (scope, receive, send)",
  python_check_module_name: "Check its name, and that its file is not excluded.",
  python_add_package: "Add the package that provides it to {file:file}.",
  django_only_localhost: "only localhost",
  django_no_host: "no host",
  django_folder_lost: "is lost with each instance",
  django_folder_read_only: "is read-only",
  python_memory_limit: ": its limit is {limit:number} MB",
  python_plain_function_missing: '{subject} has no function "{name}". Its functions: {names:term}.',
  python_plain_module_missing: 'the archive has no module "{name}".',
} as const;
