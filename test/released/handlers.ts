// Handlers that release 0.1.20 called correctly. Many look like another style, and must not be taken for it.
import type { Tree } from "#test/files.ts";

const node = (text: string, others: Tree = {}) => ({
  runtime: "nodejs",
  code: { "index.js": text, ...others },
});
const python = (text: string, others: Tree = {}) => ({
  runtime: "python",
  code: { "main.py": text, ...others },
});

export const simpleFunctions = {
  envelope: node('module.exports = async () => ({ status: 201, headers: { "x-a": "1" }, body: "made" });'),
  text: node('module.exports = () => "words";'),
  nothing: node("module.exports = async () => {};"),
  row: node('module.exports = async () => ({ id: 1, status: 404, title: "t" });'),
  "status-as-data": node(
    "module.exports = async ({ request }) => ({ statusCode: 503, of: request.method });",
  ),
  "bare-status-code": node('module.exports = async () => ({ statusCode: 503, service: "mail" });'),
  "named-event": node("exports.handler = async (event) => event.request.query;"),
  "named-request": node("export default async (request) => request.request.body ?? null;"),
  "passed-on": node('const read = require("./read.js");\nexports.handler = async (event) => read(event);', {
    "read.js": "module.exports = ({ request }) => request.query;",
  }),
  "unpacked-later": node(
    "exports.handler = async (event) => { const { request } = event; return request.query; };",
  ),
  callback: node(
    'module.exports = (context, callback) => callback(202, context.request.query, { "x-a": "1" });',
  ),
  "callback-as-req-res": node("module.exports = (req, res) => res(202, req.request.query);"),
  "callback-as-event": node("exports.handler = (event, context) => context(202, event.request.method);"),
  "callback-minified": node("exports.handler=function(e,t){setTimeout(()=>t(200,e.request.url),1)};"),
  "callback-unused": node("exports.handler = async (event, context) => ({ body: event.request.method });"),
  "rest-parameters": node("module.exports = (...all) => all[0].request.method;"),
  "express-methods": node(`module.exports = ({ request, response }) =>
    response.status(202).cookie("a", "1").json([request.path, request.get("content-type"), request.is("json"), request.ip]);`),
  "parsed-body": node(
    "module.exports = ({ request: { body } }) => [typeof body, Buffer.isBuffer(body), body];",
  ),
  "body-from-stream": node(`module.exports = async ({ request }) =>
    request.readableEnded ? "parsed" : Buffer.concat(await request.toArray()).toString("hex");`),
  piped: node('module.exports = () => ({ body: require("stream").Readable.from(["a", "b"]) });'),
  thrown: node('module.exports = () => { throw new Error("private"); };'),
  "beside-fetch": node('exports.fetch = () => "helper";\nexports.handler = () => "handler";'),
  "beside-a-server": node(`require("http").createServer((_, res) => res.end("side")).listen(0, "127.0.0.1");
    module.exports = ({ request }) => request.method;`),
  "beside-a-start-script": node('module.exports = () => "handler";', {
    "package.json": '{ "scripts": { "start": "node server.js", "build": "exit 1" } }',
    "server.js": 'require("http").createServer((_, res) => res.end("laptop")).listen(3000);',
  }),
  "beside-types": node('module.exports = () => "handler";', {
    "index.d.ts": "export {};",
    "tool.ts": "broken (",
  }),
  "scratch-file": node(`const fs = require("fs"), file = require("os").tmpdir() + "/note";
    module.exports = () => (fs.writeFileSync(file, "kept"), fs.readFileSync(file, "utf8"));`),
  "relative-scratch-file": node(`const fs = require("fs");
    module.exports = () => (fs.writeFileSync("note", "kept"), fs.readFileSync("note", "utf8"));`),

  "py-no-argument": python(`from flask import request
def main():
    return [request.method, request.path, request.script_root, request.args, request.get_data().hex()]
`),
  "py-context": python('def handler(context):\n    return {"status": 201, "body": context.request.args}\n'),
  "py-named-request": python("def main(request):\n    return request.request.args\n"),
  "py-named-event": python("def handler(event):\n    return event.request.method\n"),
  "py-unused-event": python('def handler(event):\n    return {"statusCode": 503}\n'),
  "py-default": python('def main(name="world"):\n    return name\n'),
  "py-second-default": python(
    "def handler(event, context=None):\n    return [event.request.method, context]\n",
  ),
  "py-tuple": python('def main():\n    return "made", 201, {"x-a": "1"}\n'),
  "py-abort": python("import flask\ndef main():\n    flask.abort(403)\n"),
  "py-async": python(`import asyncio, flask
async def main():
    await asyncio.sleep(0)
    return flask.request.form
`),
  "py-own-loop": python("import asyncio\ndef main():\n    return asyncio.run(asyncio.sleep(0, 'slept'))\n"),
  "py-generator": python('def main():\n    return (word for word in ["a", "b"])\n'),
  "py-thrown": python('def main():\n    raise ValueError("private")\n'),
  "py-beside-an-app": python(`import flask
app = flask.Flask(__name__)
def handler(context):
    return context.request.method
`),
  "py-beside-app-file": python('def main():\n    return "handler"\n', {
    "app.py": "import flask\napp = flask.Flask(__name__)\n",
    "pyproject.toml": "[tool.ruff]\nline-length = 100\n",
  }),
  "py-libraries": python("import dateutil, httplib2, redis, requests\ndef main():\n    return 7\n"),
  "py-relative-scratch-file": python(`def main():
    with open("note", "w") as file:
        file.write("kept")
    return open("note").read()
`),
};

const event = (runtime: string, file: string, text: string, fields = {}) => ({
  code: { [file]: text },
  fields: { runtime, ...fields },
});

export const slessFunctions = {
  "v1-node": event(
    "nodejs",
    "handler.js",
    'exports.handle = (event, { method, path, query, headers }) => [event, method, path, query, headers["content-type"]];',
  ),
  "v1-context-keys": event("nodejs", "handler.js", "exports.handle = (_, context) => Object.keys(context);"),
  "v1-beside-others": event(
    "nodejs",
    "handler.js",
    'exports.handler = () => "no";\nexports.handle = () => "yes";',
  ),
  "v1-lambda-shaped": event(
    "nodejs",
    "index.js",
    "exports.handler = async (event) => ({ statusCode: 401, event });",
    {
      entrypoint: "index.handler",
    },
  ),
  "v1-req-res": event("nodejs", "handler.js", "exports.handle = (req, res) => [req, res.method];"),
  "v1-thrown": event("nodejs", "handler.js", 'exports.handle = () => { throw new Error("private"); };'),
  "v1-python": event(
    "python",
    "handler.py",
    'def main(): ...\ndef handle(event, context):\n    return [event, context.path, context["query"], sorted(context)]\n',
  ),
  "v1-python-lambda": event(
    "python",
    "lambda_function.py",
    'def lambda_handler(event, context):\n    return {"statusCode": 401, "event": event}\n',
    { entrypoint: "lambda_function.lambda_handler" },
  ),
};
