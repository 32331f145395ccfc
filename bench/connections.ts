// What uploads and idle WebSockets add to the server's memory.
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { Server } from "#test/server.ts";
import { connect } from "#test/websocket.ts";
import { deployApp } from "../test/front-door/apps.ts";
import { send } from "../test/styles/send.ts";
import { type Figure, milliseconds, shown, timed } from "./figures.ts";

const [UPLOADS, UPLOAD_BYTES, SOCKETS] = [200, 9 * 1024 * 1024, 2000];

function megabytesOf(pid: number, field: "VmRSS" | "VmHWM"): number {
  return (
    Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024
  );
}

/** Runs the load against a new server, and compares the kernel's record of its peak memory with that before. */
async function peakUnder(
  work: string,
  most: number,
  load: (url: string) => Promise<unknown>,
): Promise<Figure> {
  await using server = await new Server({ SLESS_RATE_LIMIT: "0", SLESS_CONCURRENCY_LIMIT: "0" }).start();
  const url = await deployApp(await server.tenant(), "chat", {
    maxScale: 1,
    memoryMb: 1024,
    timeoutSec: 120,
  });
  // What the deploy left behind is collected first, so that the load cannot hide in it.
  await Bun.sleep(10_000);
  const before = megabytesOf(server.pid, "VmRSS");
  writeFileSync(`/proc/${server.pid}/clear_refs`, "5");
  const took = await timed(() => load(url));
  const peak = megabytesOf(server.pid, "VmHWM");
  const detail = `from ${shown(before)} MB to a peak of ${shown(peak)} MB, in ${milliseconds(took)}`;
  return { work, detail, value: peak - before, unit: " MB", goal: { atMost: most } };
}

/** Fails unless every body arrives whole. */
async function upload(url: string): Promise<void> {
  const body = randomBytes(UPLOAD_BYTES);
  const expected = `POST ${Bun.SHA256.hash(body, "hex")}`;
  const answers = await Promise.all(
    Array.from({ length: UPLOADS }, () => send(url, { method: "POST", path: "/digest", body })),
  );
  const wrong = answers.find((answer) => answer.body.toString() !== expected);
  if (wrong) throw new Error(`An upload got ${wrong.status} ${wrong.body}`);
}

/** Fails unless every socket still works after idling. */
async function idle(url: string): Promise<void> {
  const members: Awaited<ReturnType<typeof connect>>[] = [];
  while (members.length < SOCKETS)
    members.push(...(await Promise.all(Array.from({ length: 50 }, () => connect(url)))));
  await Promise.all(members.map(({ next }) => next()));
  await Bun.sleep(10_000);
  members[0].socket.send("hello");
  await Promise.all(members.map(({ next }) => next()));
}

export async function* connections(): AsyncGenerator<Figure> {
  yield await peakUnder(`${UPLOADS} uploads of 9 MB at once, twice`, 200, (url) =>
    upload(url).then(() => upload(url)),
  );
  yield await peakUnder(`${shown(SOCKETS)} idle WebSockets`, 100, idle);
}
