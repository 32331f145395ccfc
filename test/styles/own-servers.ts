// The apps of apps/, each on the server that its framework's guide names. Their dependencies are pinned in
// full, so that both sides run the same code and a new release of a package cannot change the result.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { readDirectory } from "#bundle/index.ts";
import { Daemon } from "#test/daemon.ts";
import { cachedFolder, type Tree } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";
import { send } from "./send.ts";

const NPM = "npm install --no-audit --no-fund";
const PIP = "python3 -m pip install --quiet --target site";
const GUNICORN = "gunicorn==27.0.1";
const HONO_SERVER = `import { serve } from "@hono/node-server"; import app from "./src/index.ts";
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: process.env.PORT });`;

const gunicorn = (app: string) => `python3 -m gunicorn --threads 4 --bind "127.0.0.1:$PORT" ${app}`;

export const apps = {
  express: { runtime: "nodejs", style: "http", install: NPM, start: "node app.js" },
  fastify: { runtime: "nodejs", style: "http", install: NPM, start: "node server.js" },
  hono: {
    runtime: "nodejs",
    style: "fetch",
    install: `${NPM} tsx@4.23.16`,
    start: `node --import tsx --input-type module --eval '${HONO_SERVER}'`,
  },
  flask: {
    runtime: "python",
    style: "wsgi",
    install: `${PIP} -r requirements.txt ${GUNICORN}`,
    start: gunicorn("app:app"),
  },
  fastapi: {
    runtime: "python",
    style: "asgi",
    install: `${PIP} . uvicorn==0.58.0`,
    start: 'python3 -m uvicorn --port "$PORT" main:app',
  },
  django: {
    runtime: "python",
    style: "wsgi",
    install: `${PIP} -r requirements.txt ${GUNICORN}`,
    start: gunicorn("mysite.wsgi"),
  },
};

export type AppName = keyof typeof apps;

const folderOf = (name: AppName) => join(import.meta.dir, "apps", name);

export async function codeOf(name: AppName): Promise<Tree> {
  const { files } = await readDirectory(folderOf(name));
  return Object.fromEntries(files.map(({ path, content }) => [path, content]));
}

/** A copy of the app with its dependencies, kept between runs. Inside the test cluster it must exist already. */
export async function installed(name: AppName) {
  const { hash } = await readDirectory(folderOf(name));
  return cachedFolder(`app-${name}-${Bun.hash(hash + apps[name].install)}`, async (draft) => {
    cpSync(folderOf(name), draft, { recursive: true });
    await Bun.$`sh -c ${apps[name].install}`.cwd(draft).quiet();
  });
}

export async function startOwnServer(name: AppName) {
  const [folder, [port]] = [await installed(name), freePorts(1)];
  const url = `http://127.0.0.1:${port}`;
  const daemon = new Daemon(
    "sh",
    {},
    {
      command: ["-c", `cd "$0" && exec ${apps[name].start}`, folder],
      env: { PORT: String(port), PYTHONPATH: "site", HOME: process.env.HOME },
    },
  );
  await daemon.until(async () => (await send(url, { path: "/healthz" })).status === 503);
  return { url, [Symbol.asyncDispose]: () => daemon.stop() };
}
