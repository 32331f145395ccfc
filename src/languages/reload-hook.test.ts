import { describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";
import { describeWith } from "#test/tools.ts";
import { reloadCommand } from "./reload-hook.ts";

/** A PATH with what the hook may use, as in an Alpine image or in one that has no wget. */
function pathWith(client: "wget" | "bash") {
  const folder = scratchDirectory();
  for (const name of ["ls", "grep", "seq", "sleep", client])
    symlinkSync(Bun.which(client === "wget" ? "busybox" : name), join(folder, name));
  return folder;
}

/** Runs the hook beside a server that refuses the first request, and answers with what that server was asked. */
async function runHook(command: string[], { client = "bash", hasVersion = true, hasFetcher = true }) {
  const asked: string[][] = [];
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const { method, url, headers } = request;
      asked.push([method, new URL(url).pathname, headers.get("content-type"), await request.text()]);
      return new Response(null, { status: asked.length === 1 ? 500 : 202 });
    },
  });
  const env = {
    PATH: pathWith(client),
    RUNTIME_PORT: String(server.port),
    SLESS_FETCHER_PORT: String(hasFetcher ? server.port : freePorts(1)[0]),
    SLESS_SECRETS_DIR: scratchDirectory(hasVersion ? { "n/f-1/sless.json": "{}" } : {}),
  };
  expect(await Bun.spawn(command, { env }).exited).toBe(0);
  return asked;
}

describeWith(["busybox"], "the hook of a restarted container", () => {
  describe.each(["wget", "bash"])("with %s", (client) => {
    test.each([
      [1, "/specialize", "{}"],
      [3, "/v2/specialize", '{"filepath":"/userfunc/deployarchive","functionName":"a.php::b"}'],
    ])("asks a server of version %d to load the function until it does", async (version, path, body) => {
      const request = ["POST", path, "application/json", body];
      expect(await runHook(reloadCommand(version, "a.php::b"), { client })).toEqual([request, request]);
    });
  });

  test.each([{ hasVersion: false }, { hasFetcher: false }])("asks nothing if %j", async (state) => {
    expect(await runHook(reloadCommand(3, "a.b"), state)).toEqual([]);
  });
});
