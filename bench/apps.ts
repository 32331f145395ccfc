// An Express app and a FastAPI app, against the same files on their own servers.

import { once } from "node:events";
import { connect } from "node:net";
import { freePorts } from "#test/ports.ts";
import { Server, type Tenant } from "#test/server.ts";
import { type Figure, mediansOf, milliseconds, timed } from "./figures.ts";
import { rateFigure, ratesOf } from "./load.ts";
import {
  behindNginx,
  commandOf,
  GREETING,
  NODE_PACKAGES,
  type Peer,
  PYTHON_PACKAGES,
  startPeer,
} from "./peers.ts";
import { expectText } from "./starts.ts";

const ANSWER = JSON.stringify({ message: GREETING });
const IDLE_SEC = 5;

const APPS: Record<string, Peer & { runtime: string }> = {
  Express: {
    runtime: "nodejs",
    files: {
      "package.json": JSON.stringify({ dependencies: { express: NODE_PACKAGES.express } }),
      "index.js": `const app = require("express")();
        app.get("/", (_, response) => response.json(${ANSWER}));
        app.listen(process.env.PORT ?? 3000, "127.0.0.1");`,
    },
    command: () => ["node", "index.js"],
    env: (port) => ({ PORT: String(port), NODE_ENV: "production" }),
  },
  FastAPI: {
    runtime: "python",
    files: {
      "requirements.txt": `${PYTHON_PACKAGES.fastapi}\n${PYTHON_PACKAGES.pydantic}`,
      "main.py": `from fastapi import FastAPI\napp = FastAPI()\n@app.get("/")\nasync def hello():\n    return ${ANSWER}\n`,
    },
    command: (port) => ["python", "-m", "uvicorn", "main:app", "--no-access-log", `--port=${port}`],
  },
};

async function deployApps(server: Server, settings: object = {}): Promise<Tenant> {
  const tenant = await server.tenant();
  for (const [name, { runtime, files }] of Object.entries(APPS)) {
    const route = { url: `/${name}/*`, methods: ["GET"] };
    await tenant.deploy(name.toLowerCase(), files, { runtime, route, ...settings });
  }
  return tenant;
}

export async function* apps(): AsyncGenerator<Figure> {
  await using daemons = new AsyncDisposableStack();
  const server = daemons.use(await new Server({ SLESS_RATE_LIMIT: "0" }).start());
  // The app's own server is one process too.
  const { namespace } = await deployApps(server, { maxScale: 1 });
  for (const [name, app] of Object.entries(APPS)) {
    const theirs = await behindNginx(daemons, await startPeer(daemons, app));
    const rates = await ratesOf({ ours: `${server.url}/fn/${namespace}/${name}/`, theirs }, 11);
    yield rateFigure(`${name}, against its own server behind nginx`, [rates.ours, rates.theirs], 0.8);
  }
}

async function startByHand(app: Peer): Promise<number> {
  const [port] = freePorts(1);
  const { command, env } = await commandOf(app, port);
  const started = performance.now();
  await using _child = Bun.spawn(command, { env, stdout: "ignore", stderr: "ignore" });
  while (!(await isListening(port))) await Bun.sleep(2);
  const text = await (await fetch(`http://127.0.0.1:${port}/`)).text();
  if (text !== ANSWER) throw new Error(`${command.join(" ")} answered ${text}`);
  return performance.now() - started;
}

function isListening(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

export async function* appStarts(): AsyncGenerator<Figure> {
  await using server = await new Server().start();
  const tenant = await deployApps(server, { idleTimeoutSec: IDLE_SEC });
  const afterRest = (measure: () => Promise<number>) => () => Bun.sleep((IDLE_SEC + 2) * 250).then(measure);
  const times = await mediansOf(
    7,
    Object.entries(APPS)
      .flatMap(([name, app]) => [
        () => startByHand(app),
        () => timed(() => expectText(tenant, `/${name}/`, ANSWER)),
      ])
      .map(afterRest),
  );
  for (const [index, name] of Object.keys(APPS).entries()) {
    const { items } = (await tenant.api(`GET /functions/${name.toLowerCase()}/invocations`)).body;
    if (!items.every((call: { cold_start: boolean }) => call.cold_start))
      throw new Error(`${name} was not idle.`);
    const [byHand, ours] = times.slice(2 * index);
    yield {
      work: `First call of an idle ${name} app, against starting it by hand`,
      detail: `${milliseconds(ours)} against ${milliseconds(byHand)}`,
      value: ours / byHand,
      unit: "×",
      goal: { atMost: 0.7 },
    };
  }
}
