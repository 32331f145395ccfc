import { expect, test } from "bun:test";
import { bundleOfTree } from "#test/server.ts";
import { entrypointOf, needsAsgiServer, sourceFile } from "./entrypoint.ts";

const APP = "app = FastAPI()\n";
const GUARD = '\nif __name__ == "__main__":\n    main()\n';
const manage = (settings: string) =>
  `def main():\n    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "${settings}")${GUARD}`;

test.each<[Record<string, string>, string]>([
  [{ "app.py": `${APP}def hello(): ...`, "models.py": "" }, "app.py"],
  [{ "wsgi.py": "from app import app", "app.py": APP }, "wsgi.py"],
  [{ "app/main.py": APP, "app/__init__.py": "", "tests/main.py": APP, "config.py": "" }, "app/main.py"],
  [{ "main.py": `def main():\n    print("Hello from shop!")${GUARD}`, "app/main.py": APP }, "app/main.py"],
  [
    {
      "src/shop/__init__.py": 'def main() -> None:\n    print("Hello from shop!")\n',
      "src/shop/main.py": APP,
    },
    "src/shop/main.py",
  ],
  [{ "main.py": `def main():\n    uvicorn.run("shop.api:app")${GUARD}`, "shop/api.py": APP }, "shop/api.py"],
  [{ "main.py": `def main():\n    send_report()${GUARD}`, "app.py": APP }, "main.main"],
  [{ "job.py": `def main():\n    return "done"${GUARD}`, "app.py": APP }, "job.main"],
  [{ "manage.py": manage("site.settings"), "site/wsgi.py": "", "site/asgi.py": "" }, "site/wsgi.py"],
  [{ "a/manage.py": manage("config.settings.local"), "a/config/wsgi.py": "" }, "a/config/wsgi.py"],
  [{ "lambda_function.py": "def lambda_handler(e, c): ...", "six.py": "" }, "lambda_function.lambda_handler"],
  [
    { "hello_world/app.py": "def lambda_handler(e, c): ...", "__init__.py": "" },
    "hello_world/app.lambda_handler",
  ],
  [{ "index.py": "def handler(e, c): ...", "tool.py": "def main(): ..." }, "index.handler"],
  [{ "main.py": "def main(): ...\ndef handle(event): ..." }, "main.py"],
])("%j starts at %s", (tree, expected) => {
  expect(entrypointOf(bundleOfTree(tree))).toBe(expected);
});

test("of two apps, the owner has to choose", () => {
  expect(() => entrypointOf(bundleOfTree({ "a/app.py": APP, "b/app.py": APP }))).toThrow(
    "a/app.py, b/app.py",
  );
});

test.each([
  ["shop.api:app", "shop.api.app"],
  ["shop.api:build()", "shop.api.build()"],
])("%s is read as gunicorn reads it", (given, expected) => {
  const bundle = bundleOfTree({ "shop/api.py": "" });
  expect([entrypointOf(bundle, given), sourceFile(given, bundle)]).toEqual([expected, "shop/api.py"]);
});

test.each([
  ["async def app(scope, receive, send): ...", undefined, true],
  [
    "class A:\n  async def __call__(\n    self, scope: Scope, receive: Receive, send: Send): ...",
    undefined,
    true,
  ],
  ["async def main(): ...", undefined, false],
  ["async def app(a, b, c): ...", "asgi", true],
  ["async def app(scope, receive, send): ...", "lambda", false],
] as const)("%j in the style %p needs an ASGI server: %p", (text, style, expected) => {
  expect(needsAsgiServer(bundleOfTree({ "main.py": text }), style)).toBe(expected);
});
