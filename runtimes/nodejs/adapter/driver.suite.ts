import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import { join } from "node:path";
import { readDirectory, writeFiles } from "#bundle/index.ts";
import { type AdapterSettings, PROBE_HEADER, probeAnswerSchema, SETTINGS_KEY } from "#languages/adapter.ts";
import type { Drive } from "#languages/driver.suite.ts";
import { nodejs } from "#languages/nodejs/language.ts";
import { repositoryRoot, scratchDirectory, type Tree, writeTree } from "#test/files.ts";
import { type HostName, hosts } from "./hosts.suite.ts";

export interface Setup
  extends Partial<Pick<AdapterSettings, "entrypoint" | "env" | "style" | "convention" | "invokerKey">> {
  host?: HostName;
  /** What a build would have added. */
  built?: Tree;
  /** The variables of the host's own process. */
  hostEnv?: Record<string, string>;
}

export interface Sent {
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: string | Uint8Array;
}

/** The code finds the project's own packages, such as Express, in a folder above its own. */
const home = scratchDirectory();
symlinkSync(join(repositoryRoot, "node_modules"), join(home, "node_modules"));

/** Puts the code and the adapter in a real server. A string is the code of `index.js`. */
export async function serve(
  code: Tree | string,
  { host = "local", built = {}, hostEnv, ...given }: Setup = {},
) {
  const bundle = await readDirectory(
    scratchDirectory(typeof code === "string" ? { "index.js": code } : code),
  );
  const entrypoint = nodejs.entrypointOf(bundle, given.entrypoint);
  const own = { namespace: "acme", name: "hello", memoryMb: 64, timeoutSec: 30 };
  const settings = { ...given, format: 1, version: "v7", entrypoint, probeKey: "key", function: own };
  const secrets = scratchDirectory({
    [`tenant/another/${SETTINGS_KEY}`]: "the user's own",
    [`tenant/hello-v7/${SETTINGS_KEY}`]: JSON.stringify({ ...settings, env: given.env ?? {} }),
  });
  const folder = join(home, crypto.randomUUID(), "my (é) code");
  await writeFiles(nodejs.adapt(bundle, entrypoint).files, folder);
  writeTree(folder, built);

  const lines: string[] = [];
  const env = { ...hostEnv, SLESS_SECRETS_DIR: secrets };
  const { child, address } = await hosts[host]({ folder, env, onLine: (_, line) => lines.push(line) });

  function send(path = "/", { method, headers, body }: Sent = {}): ClientRequest {
    const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
    const framing = headers?.["transfer-encoding"] ? {} : length;
    const options = {
      ...address,
      path,
      method: method ?? (body === undefined ? "GET" : "POST"),
      agent: false,
    };
    return request({ ...options, headers: { ...framing, ...headers } }).end(body);
  }

  async function open(path?: string, sent?: Sent): Promise<IncomingMessage> {
    return (await once(send(path, sent), "response"))[0];
  }

  async function call(path?: string, sent?: Sent) {
    const answer = await open(path, sent);
    const bytes = await answer.toArray().then(Buffer.concat, () => Buffer.from("(broken off)"));
    const body = bytes.toString();
    return {
      status: answer.statusCode ?? 0,
      headers: answer.headers,
      body,
      bytes,
      json: () => JSON.parse(body),
    };
  }

  return {
    folder,
    child,
    address,
    send,
    open,
    call,
    probe: async () =>
      probeAnswerSchema.parse((await call("/", { headers: { [PROBE_HEADER]: "key" } })).json()),
    log: () => lines.join("\n"),
    async [Symbol.asyncDispose]() {
      child.kill();
      await child.exited;
    },
  };
}

export const drive: Drive = async (tree, { path, headers, ...setup } = {}) => {
  await using served = await serve(tree, setup);
  const probe = await served.probe();
  const reply = await served.call(path, { headers });
  await served[Symbol.asyncDispose]();
  return {
    probe,
    reply: { ...reply, headers: reply.headers as Record<string, string> },
    stderr: served.log(),
  };
};
