// What sless is measured against: other servers, and the same apps started by hand.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { sha256Hex } from "#support/sha256.ts";
import { Daemon } from "#test/daemon.ts";
import { cachedFolder, scratchDirectory, type Tree, writeTree } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";

export const GREETING = "Hello, world!";

export const NODE_PACKAGES = { express: "5.3.0", pg: "8.23.1", zod: "4.6.7" };
export const PYTHON_PACKAGES = {
  fastapi: "fastapi==0.170.9",
  psycopg: "psycopg[binary]==3.3.11",
  pydantic: "pydantic==2.14.4",
};

const NODE_PEERS = {
  ...NODE_PACKAGES,
  workerd: "1.20261217.1",
  "@google-cloud/functions-framework": "5.0.5",
};
const PYTHON_PEERS = [
  ...Object.values(PYTHON_PACKAGES),
  "uvicorn[standard]==0.58.0",
  "functions-framework==3.10.3",
];

/** A program that serves on the port that it is given. */
export interface Peer {
  files: Tree;
  command(port: number): string[];
  env?(port: number): Record<string, string>;
}

/** The folder that has the peers' `node_modules`, and their virtual environment as `venv`. */
export function installPeers(): Promise<string> {
  return cachedFolder(
    `peers-${sha256Hex(JSON.stringify([NODE_PEERS, PYTHON_PEERS])).slice(0, 12)}`,
    async (draft) => {
      writeTree(draft, { "package.json": JSON.stringify({ dependencies: NODE_PEERS }) });
      await Bun.$`npm install --no-audit --no-fund`.cwd(draft).quiet();
      await Bun.$`python3 -m venv venv && venv/bin/pip install ${PYTHON_PEERS}`.cwd(draft).quiet();
    },
  );
}

/** Writes the peer's files where they find the installed packages, and gives the command that runs it there. */
export async function commandOf(
  peer: Peer,
  port: number,
): Promise<{ command: string[]; env: Record<string, string> }> {
  const peers = await installPeers();
  const folder = join(peers, `peer-${sha256Hex(JSON.stringify(peer.files)).slice(0, 12)}`);
  if (!existsSync(folder)) writeTree(folder, peer.files);
  const PATH = [join(peers, "venv/bin"), join(peers, "node_modules/.bin"), process.env.PATH].join(":");
  return { command: ["env", "-C", folder, ...peer.command(port)], env: { PATH, ...peer.env?.(port) } };
}

/** Resolves to its URL once it answers. */
export async function startPeer(daemons: AsyncDisposableStack, peer: Peer): Promise<string> {
  const [port] = freePorts(1);
  const {
    command: [program, ...command],
    env,
  } = await commandOf(peer, port);
  return answering(daemons, new Daemon(program, {}, { command, env }), port);
}

/** Puts nginx, with an access log and kept connections, before the server at this URL. */
export function behindNginx(daemons: AsyncDisposableStack, url: string): Promise<string> {
  const [port] = freePorts(1);
  const folder = scratchDirectory({
    "nginx.conf": `daemon off; pid pid; worker_processes auto; events {}
      http {
        access_log access.log;
        upstream app { server ${new URL(url).host}; keepalive 64; }
        server {
          listen 127.0.0.1:${port};
          location / { proxy_pass http://app; proxy_http_version 1.1; proxy_set_header Connection ""; }
        }
      }`,
  });
  const command = ["-p", folder, "-c", "nginx.conf", "-e", "stderr"];
  return answering(daemons, new Daemon("nginx", {}, { command }), port);
}

async function answering(daemons: AsyncDisposableStack, daemon: Daemon, port: number): Promise<string> {
  daemons.adopt(daemon, () => daemon.stop());
  const url = `http://127.0.0.1:${port}/`;
  await daemon.until(async () => (await (await fetch(url)).text()).includes(GREETING));
  return url;
}
