// Guesses a Python file's handler from its text. The adapter decides the rest after importing it.

const USUAL_FUNCTIONS = ["main", "handler", "lambda_handler"];

/** The public functions defined at the top level. */
export function functionsIn(text: string): string[] {
  return text.match(/(?<=^(?:async )?def )\p{L}[\p{L}\p{N}_]*/gmu) ?? [];
}

export function usualFunction(text: string, names = USUAL_FUNCTIONS): string | undefined {
  const functions = functionsIn(text);
  return names.find((name) => functions.includes(name));
}

/** Whether one of these names, joined by `|`, is assigned or imported at the top level. */
function binds(text: string, names: string): boolean {
  return new RegExp(`^(from +\\S+ +import .*\\b(${names})\\b|(${names}) *[:=])`, "m").test(text);
}

export function bindsUsualName(text: string): boolean {
  return binds(text, USUAL_FUNCTIONS.join("|"));
}

const MAKES_APP = /^\w+ *(:[\w. ]+)?= *(\w+\.)?(Flask|FastAPI|Starlette|Quart|Litestar|Bottle|Sanic)\(/m;
const DEFINES_APP = /^(async )?def (app|application|create_app|make_app|get_application)\(/m;

/** Whether it may hold a WSGI or ASGI app, or a factory of one. */
export function mayHoldApp(text: string): boolean {
  return binds(text, "app|application|create_app") || MAKES_APP.test(text) || DEFINES_APP.test(text);
}

/** Also matches an app that is created inside a block, or a file that has only its routes. */
export function mentionsApp(text: string): boolean {
  return /\b(app|application)\b/.test(text) || mayHoldApp(text);
}

export function hasGoogleFunction(text: string): boolean {
  return /^@functions_framework\.http\b/m.test(text);
}

/** Whether its `main` is for the command line: it runs under the usual guard, and takes and returns nothing. */
export function isScript(text: string): boolean {
  const start = text.search(/^(async )?def main\(\)/m);
  if (start === -1 || !/^if __name__ == /m.test(text) || usualFunction(text, ["handler"])) return false;
  const [body = ""] = text.slice(start).split(/\n(?=[^\s#])/, 1);
  return !/\breturn +[^\s#]/.test(body);
}

/** Whether it is all that `uv init` writes into a package's `__init__.py`. */
export function isPackageStub(text: string): boolean {
  return /^def main\(\) -> None:\s+print\("Hello from [^"\n]*"\)\s*$/.test(text);
}

/** Whether it starts a server, or is the `main.py` that `uv init` writes. */
export function isLauncherOrStub(text: string): boolean {
  return /\b(uvicorn|app)\.run\(|\bserve\(|print\("Hello from /.test(text);
}

/** The settings module that Django's `manage.py` names. */
export function djangoSettingsIn(text: string): string | undefined {
  return /DJANGO_SETTINGS_MODULE["'][\s,=\]]+["']([\w.]+)/.exec(text)?.[1];
}

export function hasAsgiFunction(text: string): boolean {
  return /\basync def \w+\(\s*(self,\s*)?scope\b[^()]{0,200}\breceive\b/.test(text);
}
