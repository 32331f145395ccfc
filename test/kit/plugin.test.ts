import { afterEach, beforeAll, expect, test } from "bun:test";
import { X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { type ClientHttp2Session, connect } from "node:http2";
import { dirname } from "node:path";
import { connect as connectTls } from "node:tls";
import { create, toBinary } from "@bufbuild/protobuf";
import { mapRecord } from "#support/records.ts";
import { string } from "#terraform-plugin/builders.ts";
import { ConfigurationSchema, NamedConfigSchema } from "#terraform-plugin/gen/provider_pb.ts";
import { createIdentity, type Identity } from "#terraform-plugin/plugin/certificate.ts";
import { MAGIC_COOKIE } from "#terraform-plugin/plugin/handshake.ts";
import { encodeValue } from "#terraform-plugin/protocol/codec.ts";
import { objectType } from "#terraform-plugin/schema.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { fixtureExecutable } from "./workspace.ts";

const HEALTH = "/grpc.health.v1.Health/Check";
const terraform = createIdentity();
const launchEnvironment = {
  TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE,
  PLUGIN_PROTOCOL_VERSIONS: "5,6",
  PLUGIN_CLIENT_CERT: terraform.cert,
  TMPDIR: scratchDirectory(),
};

let executable: string;
const cleanups: (() => void)[] = [];
beforeAll(async () => {
  executable = await fixtureExecutable();
});
afterEach(() => {
  for (const cleanup of cleanups.splice(0)) cleanup();
});

async function launch(command = [executable], environment = {}) {
  const child = Bun.spawn(command, { env: { ...launchEnvironment, ...environment } });
  cleanups.push(() => child.kill());
  const { value } = await child.stdout.getReader().read();
  const fields = Buffer.from(value ?? [])
    .toString()
    .trim()
    .split("|");
  const [, , network, address = "", , certificate = ""] = fields;
  const ca = new X509Certificate(Buffer.from(certificate, "base64")).toString();
  const target =
    network === "unix" ? { path: address } : { host: "127.0.0.1", port: Number(address.split(":")[1]) };

  const dial = (identity?: Identity) => {
    const options = { ...target, ca, key: identity?.key, cert: identity?.cert, servername: "localhost" };
    const session = connect("https://localhost", {
      createConnection: () => connectTls({ ...options, ALPNProtocols: ["h2"] }),
    });
    session.on("error", () => {});
    cleanups.push(() => session.destroy());
    return session;
  };
  return { child, network, address, dial };
}

/** Gives the call's gRPC status, or "refused" if it ends without one. */
function call(session: ClientHttp2Session, path: string, message = new Uint8Array(), signal?: AbortSignal) {
  const headers = { ":method": "POST", ":path": path, "content-type": "application/grpc" };
  const prefix = Buffer.alloc(5);
  prefix.writeUInt32BE(message.length, 1);
  return new Promise<string>((resolve) => {
    const settle = (fields: Record<string, unknown>) => {
      if (fields["grpc-status"]) resolve(String(fields["grpc-status"]));
    };
    const stream = session.request(headers, { signal });
    stream.on("response", settle).on("trailers", settle);
    stream.on("error", () => resolve("refused")).on("close", () => resolve("refused"));
    stream.resume().end(Buffer.concat([prefix, message]));
  });
}

function pack(values: Record<string, string>) {
  return { msgpack: encodeValue(objectType(mapRecord(values, () => string(""))), values) };
}

test.each([
  ["by hand", { TF_PLUGIN_MAGIC_COOKIE: "" }, "required_providers"],
  ["by an old Terraform", { PLUGIN_PROTOCOL_VERSIONS: "4,5" }, "protocol 6"],
  ["without a client certificate", { PLUGIN_CLIENT_CERT: "" }, "mutual TLS"],
])("started %s, it explains and exits", (_, environment, advice) => {
  const { exitCode, stdout, stderr } = Bun.spawnSync([executable], {
    env: { ...launchEnvironment, ...environment },
  });
  expect(exitCode).toBe(1);
  expect(`${stdout}${stderr}`).toContain(advice);
});

test.each([
  ["unix", {}],
  ["tcp", { TMPDIR: `${launchEnvironment.TMPDIR}/missing` }],
])("over %s, only the holder of Terraform's certificate is served", async (network, environment) => {
  const plugin = await launch([executable], environment);
  expect(plugin.network).toBe(network);
  expect(await call(plugin.dial(), HEALTH)).toBe("refused");
  expect(await call(plugin.dial(createIdentity()), HEALTH)).toBe("refused");
  expect(await call(plugin.dial(terraform), HEALTH)).toBe("0");
});

test("it outlives unknown methods, garbage and SIGINT, and leaves nothing behind on shutdown", async () => {
  const { child, address, dial } = await launch();
  const session = dial(terraform);
  child.kill("SIGINT");
  expect(await call(session, "/tfplugin6.Provider/CallFunction")).toBe("12");
  expect(await call(session, "/tfplugin6.Provider/ReadResource", Uint8Array.of(0xff))).toBe("13");

  await call(session, "/plugin.GRPCController/Shutdown");
  expect(await child.exited).toBe(0);
  expect(existsSync(dirname(address))).toBe(false);
});

test("cancelling a call aborts its work", async () => {
  const requests: Request[] = [];
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    fetch: (request) =>
      new Promise<Response>((resolve) => {
        requests.push(request);
        request.signal.addEventListener("abort", () => resolve(new Response()));
      }),
  });
  const session = (await launch()).dial(terraform);
  const configuration = create(ConfigurationSchema, { config: pack({ directory: scratchDirectory() }) });
  await call(session, "/tfplugin6.Provider/ConfigureProvider", toBinary(ConfigurationSchema, configuration));

  const cancel = new AbortController();
  const page = create(NamedConfigSchema, { typeName: "kit_page", config: pack({ url: server.url.href }) });
  void call(session, "/tfplugin6.Provider/ReadDataSource", toBinary(NamedConfigSchema, page), cancel.signal);
  await eventually(() => expect(requests).toHaveLength(1));
  cancel.abort();
  await eventually(() => expect(requests[0]?.signal.aborted).toBe(true));
  expect(await call(session, HEALTH)).toBe("0");
});

test("it exits when its parent dies", async () => {
  const { child, address } = await launch(["/bin/sh", "-c", '"$0" & wait', executable]);
  expect(existsSync(address)).toBe(true);
  child.kill("SIGKILL");
  await eventually(() => expect(existsSync(dirname(address))).toBe(false));
});
