import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import type { AddressInfo, Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Address } from "./handshake.ts";

/** macOS has the lowest limit: 104 bytes, counting the terminator. */
const LONGEST_SOCKET_PATH = 103;

/** Listens on a unix socket in a private directory, or on loopback where there can be none. */
export async function listen(server: Server): Promise<Address> {
  const path = process.platform === "win32" ? undefined : await listenOnSocket(server).catch(() => undefined);
  if (path) return { network: "unix", address: path };

  await once(server.listen(0, "127.0.0.1"), "listening");
  return { network: "tcp", address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

async function listenOnSocket(server: Server): Promise<string | undefined> {
  const directory = mkdtempSync(join(process.env.PLUGIN_UNIX_SOCKET_DIR || tmpdir(), "plugin"));
  process.once("exit", () => rmSync(directory, { recursive: true, force: true }));
  const path = join(directory, "grpc");
  // `|` separates the fields of the handshake line.
  if (Buffer.byteLength(path) > LONGEST_SOCKET_PATH || path.includes("|")) return undefined;
  await once(server.listen(path), "listening");
  return path;
}
