// A warm hello through the gateway, against nginx, workerd and Google's functions-framework.
import { Server } from "#test/server.ts";
import type { Figure } from "./figures.ts";
import { rateFigure, ratesOf } from "./load.ts";
import { behindNginx, GREETING, type Peer, startPeer } from "./peers.ts";

export const HELLO = { "index.js": `module.exports = () => ({ status: 200, body: "${GREETING}" });` };
const PYTHON_HELLO = { "main.py": `def main():\n    return "${GREETING}"\n` };

const TURNS = 15;

const bareNode: Peer = {
  files: {
    "server.cjs": `require("http").createServer((_, response) => response.end("${GREETING}")).listen(process.argv[2], "127.0.0.1");`,
  },
  command: (port) => ["node", "server.cjs", String(port)],
};

const workerd: Peer = {
  files: {
    "worker.js": `export default { fetch: () => new Response("${GREETING}") };`,
    "config.capnp": `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (
        services = [(name = "main", worker = (modules = [(name = "worker", esModule = embed "worker.js")], compatibilityDate = "2026-01-01"))],
        sockets = [(name = "http", http = (), service = "main")],
      );`,
  },
  command: (port) => ["workerd", "serve", "config.capnp", `--socket-addr=http=127.0.0.1:${port}`],
};

const nodeFramework: Peer = {
  files: { "index.js": `exports.hello = (_, response) => response.send("${GREETING}");` },
  command: (port) => ["functions-framework-nodejs", "--target=hello", `--port=${port}`],
  env: () => ({ NODE_ENV: "production" }),
};

const pythonFramework: Peer = {
  files: { "main.py": `def hello(request):\n    return "${GREETING}"\n` },
  command: (port) => [
    "python",
    "-m",
    "functions_framework",
    "--target=hello",
    "--host=127.0.0.1",
    `--port=${port}`,
  ],
};

export async function* gateway(): AsyncGenerator<Figure> {
  await using daemons = new AsyncDisposableStack();
  const serve = async (executable = process.env.SLESS_TEST_EXECUTABLE): Promise<string> => {
    const server = daemons.use(
      await new Server({ SLESS_RATE_LIMIT: "0", SLESS_TEST_EXECUTABLE: executable }).start(),
    );
    const tenant = await server.tenant();
    await tenant.deploy("node", HELLO);
    await tenant.deploy("python", PYTHON_HELLO, { runtime: "python" });
    return `${server.url}/fn/${tenant.namespace}`;
  };
  // With no executable named, the server is what `npm start` runs.
  const [shipped, source] = [await serve(), await serve("")];
  const rates = await ratesOf(
    {
      node: `${shipped}/node`,
      nginx: await behindNginx(daemons, await startPeer(daemons, bareNode)),
      source: `${source}/node`,
      workerd: await startPeer(daemons, workerd),
      nodeFramework: await startPeer(daemons, nodeFramework),
      python: `${shipped}/python`,
      pythonFramework: await startPeer(daemons, pythonFramework),
    },
    TURNS,
  );
  yield rateFigure("Warm Node hello, against nginx", [rates.node, rates.nginx], 0.75);
  yield rateFigure("The same under npm start", [rates.source, rates.nginx], 0.75);
  yield rateFigure("Warm Node hello, against workerd", [rates.node, rates.workerd], 0.8);
  yield rateFigure("Warm Node hello, against functions-framework", [rates.node, rates.nodeFramework], 3);
  yield rateFigure(
    "Warm Python hello, against functions-framework",
    [rates.python, rates.pythonFramework],
    3,
  );
}
