import { expect } from "bun:test";
import { join } from "node:path";
import { scratchDirectory } from "./files.ts";
import { runSless, Server, Tenant } from "./server.ts";

/** Runs `sless backup`, which must have nothing to warn of, and resolves to the file. */
export async function backupOf(dataDirectory: string) {
  const file = join(scratchDirectory(), "sless.tar.gz");
  expect(await runSless(["backup", file, "--data-dir", dataDirectory])).toMatchObject({
    status: 0,
    stderr: "",
  });
  return file;
}

/** A running server on what `sless restore` makes of the file, in a new directory. */
export async function serverFrom(file: string) {
  const directory = join(scratchDirectory(), "restored");
  expect(await runSless(["restore", file, "--data-dir", directory])).toMatchObject({ status: 0, stderr: "" });
  return new Server({}, directory).start();
}

/** The same tenant with the same token or key, at another server. */
export function movedTo(server: Server, { namespace, token }: Tenant) {
  return new Tenant(server, namespace, token);
}
