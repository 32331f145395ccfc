import { beforeAll, expect, test } from "bun:test";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Child } from "#backends/local/sandbox/child.ts";
import { readLines } from "#backends/local/sandbox/output.ts";
import { scratchDirectory } from "#test/files.ts";
import { LAUNCHER, NODE_OPTIONS, writeServerFiles } from "./server-files.ts";

const written = scratchDirectory();
beforeAll(() => writeServerFiles(written, Bun.which("node")));

/** What the server answers once `change` has edited its files, and it has loaded the code if there is any. */
async function answerOf(change: (folder: string) => void, code?: string) {
  const folder = scratchDirectory({ "code.cjs": code ?? "" });
  cpSync(written, folder, { recursive: true });
  change(folder);
  const unix = join(folder, "http.sock");
  const child = new Child([Bun.which("node"), ...NODE_OPTIONS, join(folder, LAUNCHER), unix], {
    onLine() {},
  });
  const order = JSON.stringify({ path: join(folder, "code.cjs"), entrypoint: "", env: {} });
  try {
    await new Promise((started, failed) => {
      readLines(child.control, (line) =>
        code && line.includes("ready") ? child.control.write(`${order}\n`) : started(line),
      );
      void child.exited.then(failed);
    });
    return await (await fetch("http://localhost/", { unix })).text();
  } finally {
    child.kill();
  }
}

/** V8 compares only the length of a source with its cache, so the answer shows which of them ran. */
function editSource(folder: string) {
  const path = join(folder, "server.cjs");
  writeFileSync(path, readFileSync(path, "utf8").replace("No function is loaded", "NO FUNCTION IS LOADED"));
}

test("the server runs from its cache", async () => {
  expect(await answerOf(editSource)).toBe("No function is loaded yet.");
});

test.each(["", "the cache of another Node".repeat(9)])(
  "with an unfit cache it is compiled (%#)",
  async (cache) => {
    const answer = await answerOf((folder) => {
      editSource(folder);
      writeFileSync(join(folder, "server.cache"), cache);
    });
    expect(answer).toBe("NO FUNCTION IS LOADED yet.");
  },
);

test("a function and its worker threads have the heaps that Node's options ask for", async () => {
  const limits = `new Promise((resolve) => {
    const limit = 'require("v8").getHeapStatistics().heap_size_limit';
    const source = 'require("worker_threads").parentPort.postMessage(' + limit + ")";
    const { Worker } = require("worker_threads");
    new Worker(source, { eval: true }).on("message", (own) => resolve([eval(limit), own].join()));
  })`;
  const expected = await Bun.$`node ${NODE_OPTIONS} -e ${`${limits}.then(console.log)`}`.text();
  const code = `module.exports = async () => ({ status: 200, body: await ${limits} })`;
  expect(await answerOf(() => {}, code)).toBe(expected.trim());
});
