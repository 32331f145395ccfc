// One tenant's warm calls, while another does its worst. `NEIGHBOURS=spin,files` picks some of the loads.
import { randomBytes } from "node:crypto";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { writeZip } from "#bundle/index.ts";
import { MB } from "#support/bodies.ts";
import type { Tree } from "#test/files.ts";
import { bundleOfTree, Server, type Tenant } from "#test/server.ts";
import { type Figure, milliseconds, timed } from "./figures.ts";
import { HELLO } from "./gateway.ts";
import type { CallReport } from "./paced-caller.ts";
import { expectText } from "./starts.ts";

const SECONDS = 8;
const BUILDS = 20;

interface Load {
  work: string;
  /** It is over within a few hundred calls, so its p99 is nearly its slowest call, and has no goal of its own. */
  isBrief?: true;
  /** Does what is not measured, and resolves to what is. */
  prepare(tenant: Tenant): Promise<() => Promise<unknown>>;
}

const loads: Record<string, Load> = {
  spin: { work: "spins on every core", prepare: spinning },
  files: { work: "deploys 20,000 files", prepare: (tenant) => deploying(tenant, manyFiles()) },
  large: {
    work: "deploys a file of 45 MB",
    isBrief: true,
    prepare: (tenant) => deploying(tenant, { ...HELLO, data: randomBytes(45 * MB) }),
  },
  builds: { work: `floods ${BUILDS} builds`, prepare: async (tenant) => () => floodBuilds(tenant) },
};

/** Twice as many processes as there are cores. */
async function spinning(tenant: Tenant): Promise<() => Promise<unknown>> {
  const code = `module.exports = () => { for (const end = Date.now() + ${SECONDS * 1000}; Date.now() < end; ); return "done"; };`;
  const names = Array.from({ length: 2 * availableParallelism() }, (_, index) => `spin${index}`);
  for (const name of names) await tenant.deploy(name, { "index.js": code });
  return () => Promise.all(names.map((name) => expectText(tenant, `/${name}`, "done")));
}

function manyFiles(): Tree {
  const files = Array.from({ length: 19_999 }, (_, index) => [
    `lib/${index % 200}/file-${index}.js`,
    `module.exports = "${randomBytes(200).toString("hex")}";\n`,
  ]);
  return { ...HELLO, ...Object.fromEntries(files) };
}

/** As the CLI does it: the upload, a look at the function, and a call. */
async function deploying(tenant: Tenant, tree: Tree): Promise<() => Promise<unknown>> {
  const form = new FormData();
  form.set("name", "large");
  form.set("language", "nodejs");
  form.set("archive", new Blob([await writeZip(bundleOfTree(tree).files)]), "code.zip");
  return async () => {
    await succeeded(tenant.api("POST /functions", form));
    await tenant.settled("large");
    await expectText(tenant, "/large", "Hello, world!");
  };
}

/** All at once, and each keeps a core busy for a while. */
function floodBuilds(tenant: Tenant): Promise<unknown> {
  const build_command = 'node -e "for (const end = Date.now() + 500; Date.now() < end; );"';
  return Promise.all(
    Array.from({ length: BUILDS }, async (_, index) => {
      const name = `build${index}`;
      await succeeded(
        tenant.api("POST /functions", { name, language: "nodejs", files: HELLO, build_command }),
      );
      while ((await tenant.api(`GET /functions/${name}`)).body.status === "building") await Bun.sleep(1000);
      await expectText(tenant, `/${name}`, "Hello, world!");
    }),
  );
}

async function succeeded(answer: ReturnType<Tenant["api"]>): Promise<void> {
  const { status, body } = await answer;
  if (status >= 300) throw new Error(`The API answered ${status}: ${body.error}`);
}

interface Calls {
  p99: number;
  longest: number;
  longestStallMs: number;
  count: number;
  elapsed: number;
}

async function callsDuring(neighbour: Tenant, work: () => Promise<unknown>): Promise<Calls> {
  const { server, namespace } = neighbour;
  const script = join(import.meta.dir, "paced-caller.ts");
  await using caller = Bun.spawn(
    [process.execPath, script, `${server.url}/fn/${namespace}/hello`, `${server.pid}`],
    {
      stdin: "pipe",
    },
  );
  const lines = createInterface(Readable.from(caller.stdout))[Symbol.asyncIterator]();
  await lines.next();
  const elapsed = await timed(work);
  await caller.stdin.end();
  const {
    milliseconds: times,
    failures,
    longestStallMs,
  }: CallReport = JSON.parse((await lines.next()).value);
  if (failures.length > 0) throw new Error(`${failures.length} calls failed, the first with ${failures[0]}`);
  times.sort((a, b) => a - b);
  const count = times.length;
  return { p99: times[Math.floor(count * 0.99)], longest: times[count - 1], longestStallMs, count, elapsed };
}

async function* measure({ work, isBrief, prepare }: Load): AsyncGenerator<Figure> {
  const settings = {
    SLESS_RATE_LIMIT: "0",
    SLESS_CONCURRENCY_LIMIT: "0",
    SLESS_LOG_LEVEL: "warn",
    MAX_FUNCTIONS_PER_USER: "1000",
  };
  await using server = await new Server(settings).start();
  const neighbour = await server.tenant();
  await neighbour.deploy("hello", HELLO);
  const load = await prepare(await server.tenant());
  await callsDuring(neighbour, () => Bun.sleep(1000));
  const quiet = await callsDuring(neighbour, () => Bun.sleep(SECONDS * 1000));
  const busy = await callsDuring(neighbour, load);
  yield {
    work: `A neighbour's p99 while a tenant ${work}, against quiet`,
    detail: `${milliseconds(busy.p99)} against ${milliseconds(quiet.p99)}; ${busy.count} calls in ${milliseconds(busy.elapsed)}`,
    value: busy.p99 / quiet.p99,
    unit: "×",
    goal: isBrief ? undefined : { atMost: 3 },
  };
  yield {
    work: `A neighbour's slowest call while a tenant ${work}`,
    detail: `The serving thread's longest stall used ${milliseconds(busy.longestStallMs)} of processor time`,
    value: busy.longest,
    unit: " ms",
    goal: { atMost: 100 },
  };
}

export async function* neighbours(): AsyncGenerator<Figure> {
  for (const name of process.env.NEIGHBOURS?.split(",") ?? Object.keys(loads)) {
    if (!loads[name])
      throw new Error(`There is no load "${name}". Choose from: ${Object.keys(loads).join(", ")}.`);
    yield* measure(loads[name]);
  }
}
