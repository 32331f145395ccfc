// Each limit, just under and far over. The history's are in its own suite.
import { beforeAll, describe, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { archivesPath } from "#api/deploy/protocol.ts";
import type { RawEntry } from "#bundle/fixtures.suite.ts";
import { once } from "#support/async.ts";
import { MB } from "#support/bodies.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { V1 } from "#test/v1.ts";
import { isFull, report } from "./form.ts";
import { peakMbDuring, residentMb } from "./gauges.ts";
import { whileAnswering } from "./neighbour.ts";
import { bomb, emptyFiles, HANDLER, zerosStream, zipWith } from "./payloads.ts";
import { ABSENT, deploy, type Subject, subjectsOf } from "./subject.ts";

/** The defaults. The quick form lowers two, and raises one to see that it reaches every part. */
const [ZIPPED_MB, UNPACKED_MB, FILES] = isFull ? [50, 250, 20_000] : [2, 255, 200];
const FAR_MB = 2000;
/** What accepting adds depends on when garbage is collected, which the quick form must not fail by. */
const MOST_GROWTH_MB = { accepted: isFull ? 1000 : 2000, refused: 300 };
const MOST_REFUSAL_MS = 60_000;

const server = sharedServer(
  isFull
    ? {}
    : {
        SLESS_MAX_ARCHIVE_MB: String(ZIPPED_MB),
        SLESS_MAX_UNPACKED_MB: String(UNPACKED_MB),
        SLESS_MAX_ARCHIVE_FILES: String(FILES),
      },
);
let neighbour: Subject;
beforeAll(async () => {
  [neighbour] = await subjectsOf(await server.tenant());
  await deploy(neighbour, ABSENT, 1);
});

type Trial = (tenant: Tenant) => Promise<{ status: number; body?: { error?: string } }>;

async function underCaps(title: string, outcome: keyof typeof MOST_GROWTH_MB, work: () => Promise<void>) {
  const before = residentMb(server.pid);
  const peak = await peakMbDuring(server.pid, async () => void (await whileAnswering([neighbour], 1, work)));
  report(title, { outcome, serverMbBefore: before, serverMbPeak: peak });
  expect(peak - before).toBeLessThan(MOST_GROWTH_MB[outcome]);
}

function accepts(title: string, trial: Trial) {
  test(`${title} is accepted`, () =>
    underCaps(title, "accepted", async () => {
      const { status, body } = await trial(await server.tenant());
      expect([status < 300, body?.error]).toEqual([true, undefined]);
    }));
}

function refuses(title: string, cause: string, trial: Trial) {
  const check = async () => {
    const { status, body } = await trial(await server.tenant());
    expect([status >= 400, body.error]).toEqual([true, expect.stringContaining(cause)]);
  };
  test(`${title} is refused`, () => underCaps(title, "refused", check), MOST_REFUSAL_MS);
}

async function post(tenant: Tenant, path: string, body: BodyInit, type = "application/octet-stream") {
  const headers = { ...tenant.authorization, "content-type": type };
  const response = await fetch(server.url + path, { method: "POST", headers, body });
  return { status: response.status, body: await response.json() };
}

function formOf(fields: Record<string, string>, zip: Uint8Array) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.set(name, value);
  form.set("archive", new Blob([zip]), "code.zip");
  return form;
}

const uploads: Record<string, (zip: Uint8Array) => Trial> = {
  "the console API": (zip) => (tenant) =>
    tenant.api("POST /functions", formOf({ name: "f", language: "nodejs" }, zip)),
  "/v1": (zip) => async (tenant) => {
    const v1 = await V1.of(tenant);
    const reply = await v1.send("POST /functions", formOf({ spec: '{"name":"f","runtime":"nodejs"}' }, zip));
    if (reply.status < 300) expect(await v1.settled("/functions/f")).toMatchObject({ phase: "Ready" });
    return reply;
  },
  "a provider's upload": (zip) => (tenant) => post(tenant, archivesPath(tenant.namespace), zip),
};

const zipOnce = (entries: () => RawEntry[]) => once(() => zipWith(entries()));
const [noise, zeros, manyFiles] = [
  zipOnce(() => [["noise", randomBytes(ZIPPED_MB * MB - 100_000), { level: 0 }]]),
  zipOnce(() => [["zeros", new Uint8Array(UNPACKED_MB * MB - HANDLER.length)]]),
  zipOnce(() => emptyFiles(FILES - 1)),
];
const [tooManyFiles, honestBomb] = [zipOnce(() => emptyFiles(3 * FILES)), zipOnce(() => [bomb(1500)])];

describe.each(Object.entries(uploads))("through %s", (_, upload) => {
  const sending = (zip: () => Promise<Uint8Array>) => async (tenant: Tenant) => upload(await zip())(tenant);
  // Making the zips is not the server's time.
  beforeAll(() => Promise.all([tooManyFiles(), honestBomb()]));

  accepts(`a zip of nearly ${ZIPPED_MB} MB`, sending(noise));
  accepts(`${UNPACKED_MB} MB unpacked`, sending(zeros));
  accepts(`${FILES} files`, sending(manyFiles));
  refuses("a zip of 4 times the limit", "SLESS_MAX_ARCHIVE_MB", (tenant) =>
    upload(new Uint8Array(4 * ZIPPED_MB * MB))(tenant),
  );
  refuses("a bomb of 1,500 MB", `${UNPACKED_MB} MB unpacked`, sending(honestBomb));
  refuses(
    "a bomb that declares 10 bytes",
    "not the 10 bytes",
    sending(() => zipWith([bomb(1500, 10)])),
  );
  refuses(`${3 * FILES} files`, `${FILES.toLocaleString("en")} files`, sending(tooManyFiles));
});

describe("a function's", () => {
  const create = (fields: object) => (tenant: Tenant) =>
    tenant.api("POST /functions", { name: "f", language: "nodejs", code: HANDLER, ...fields });

  accepts("code of 1 MB", create({ code: HANDLER.padEnd(MB) }));
  refuses("code of 1 MB and a byte", "SLESS_MAX_INLINE_MB", create({ code: HANDLER.padEnd(MB + 1) }));
  refuses(`code of ${FAR_MB} MB`, "SLESS_MAX_INLINE_MB", (tenant) =>
    post(tenant, "/console/api/functions", zerosStream(FAR_MB), "application/json"),
  );
  const filesAsText = (count: number) => {
    const empty = Array.from({ length: count - 1 }, (_, n) => [`${n}`, ""]);
    return create({ code: undefined, files: { ...Object.fromEntries(empty), "index.js": HANDLER } });
  };
  accepts(`${FILES} files as text`, filesAsText(FILES));
  refuses(`${FILES + 1} files as text`, `${FILES.toLocaleString("en")} files`, filesAsText(FILES + 1));
  accepts("environment of 64 KB", create({ env: { A: "x".repeat(64 * 1024 - 1) } }));
  refuses("environment of 2 MB", "SLESS_MAX_ENV_KB", create({ env: { A: "x".repeat(2 * MB) } }));
  accepts("name of 50 characters", create({ name: "n".repeat(50) }));
  refuses("name of a million characters", "at most 50", create({ name: "n".repeat(1e6) }));
});

describe("through the gateway", () => {
  const SIZES = `module.exports = async ({ request }) => {
    const received = Buffer.concat(await request.toArray()).length;
    return JSON.stringify({ received }).padEnd(request.query.size);
  };`;
  const calling = (size: number, body: () => BodyInit) => async (tenant: Tenant) => {
    await tenant.deploy("sizes", { "index.js": SIZES }, { memoryMb: 512 });
    return post(tenant, `/fn/${tenant.namespace}/sizes?size=${size}`, body(), "image/png");
  };

  accepts("a request and a response of 10 MB", async (tenant) => {
    const reply = await calling(10 * MB, () => new Uint8Array(10 * MB))(tenant);
    expect(reply.body).toEqual({ received: 10 * MB });
    return reply;
  });
  refuses(
    `a request of ${FAR_MB} MB`,
    "SLESS_MAX_BODY_MB",
    calling(0, () => zerosStream(FAR_MB)),
  );
  refuses(
    "a response of 60 MB",
    "SLESS_MAX_BODY_MB",
    calling(60 * MB, () => ""),
  );
});
