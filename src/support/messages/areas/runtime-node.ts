// What Node's adapter and server say. They keep their own English, which `catalogue.test.ts` compares with this.

export const sentences = {
  node_no_takeover:
    "The Environment's image does not run Fission's Node server as sless knows it: one Express server, which process._getActiveHandles() shows.",
  node_no_raw_body:
    "{cause:sentence} So request.rawBody is missing, and the image's own limits on bodies hold.",
  node_style_needs_takeover:
    '{cause:sentence} The style "{style}" needs that. Use the image ghcr.io/fission/node-env.',
  node_other_server_served: "{summary:phrase}: they all go to the one on {place:term}.",
  node_export_served:
    '{summary:phrase}: they go to what it exports, in the style "{style}". For the server, set handler_style to "http".',
  node_body_too_large: "The body is above {limit:number} MB. Read it from the stream, or raise memory_mb.",
  node_version_differs: "{source:term} asks for Node {range}, but the function runs on {version:word}.",
  node_export_uncallable:
    '{file} exports a {what:term}, which no handler style can call. Export a function, such as async ({ request }) => "Hello", or an app.',
  node_style_mismatch:
    '{file} has {what:term}, but handler_style is "{style}", which calls {form:term}. Write that, or set handler_style to "{fitting}" or "auto".',
  node_style_doubtful:
    'The handler in {file} is called in the style "{style}", but it may be written for "{rival}". Set handler_style to the one that is right.',
  bad_status_code: "The handler's statusCode is {value}. Give a number from 200 to 599.",
  node_threw_indescribable: "The code threw an error that cannot be described.",
  node_threw: "The code threw {value}",
  node_load_out_of_memory: "The function ran out of memory as it loaded ({cause}). Raise memory_mb.",
  node_file_missing:
    'Cannot find the file "{name}". Check its name and extension, and that it is not excluded.',
  node_module_missing:
    'Cannot find the module "{name}". Add "{package}" to the dependencies in package.json.',
  node_entrypoint_missing: 'The entrypoint "{entrypoint}" matches no file. The scripts are: {files:term}.',
  node_not_compiled: "{file} is TypeScript, and no build compiled it. Deploy the code again.",
  node_export_missing: '{file} exports no function named "{name}". {found:phrase}',
  node_handler_missing:
    '{file} exports no handler or app, and no server began to listen as it loaded. {found:phrase} Export a function or an app, by default or as "{name}"; call listen(); or name the export in the entrypoint.',
  node_start_script_not_run:
    "The start script is not run, so the code loads without {missing}. Give variables as the function's own, and import modules from the entry file.",
  node_exit_while_loading: "process.exit({code}) was called while the function was loading",
  node_returned_nothing: "The handler returned nothing. Return { status, body }.",
  handler_threw: "The handler threw {error}",
  node_no_status: "The handler gave no status, so on Fission the request would hang. Give { status, body }.",
  node_answer_unsendable: "The handler's answer cannot be sent: {error}",
  node_not_a_response: "The handler returned {value}. Return a Response.",
  node_did_not_load_at: "The function did not load ({place}): {cause:message}",
} as const;

export const phrases = {
  node_server_unreached: "No call reaches the code's server on {places:list}",
  node_form_fission: "a function (context) or (context, callback)",
  node_form_http: "a function (req, res), an app such as Express's, or a server that listens",
  node_form_fetch: "export default { fetch }, or a function (request) that returns a Response",
  node_form_server: "an HTTP server",
  node_form_app: "an app",
  node_form_fetch_object: "an object with fetch()",
  node_form_function: "a function ({parameters})",
  node_form_none: "no Node code",
  node_class: "class",
  node_generator: "generator",
  node_not_a_function: "{name:word} (not a function)",
  node_default_function: "a default function",
  node_exports: "It exports: {names:list}.",
  node_exports_nothing: "It exports: nothing.",
  nothing: "nothing",
  node_plain_export_missing: "{file:term} exports {wanted:phrase}. Its functions: {names:term}.",
  node_no_function: 'no function "{name}"',
  node_no_default_function: "no default function",
  node_the_code: "the code",
  node_plain_file_missing:
    "there is no {name}.js, .mjs or .cjs. The scripts at the archive's root: {files:term}.",
} as const;
