// Apps that were written for their own servers must answer the same on sless.
import { expect, test } from "bun:test";
import { gunzipSync } from "node:zlib";
import { eventually } from "#test/eventually.ts";
import type { Door } from "./doors.ts";
import { type AppName, apps, codeOf, startOwnServer } from "./own-servers.ts";
import { requests } from "./requests.ts";
import { type RawRequest, send } from "./send.ts";

export const DEPLOY_MS = 600_000;

/** Headers that describe the hop or the moment, and those that the gateway adds. */
const UNCOMPARED =
  /^(date|server|connection|keep-alive|transfer-encoding|content-length|x-request-id|content-security-policy)$/;

/** They come from a file's time, which an archive does not keep. */
const OF_FILES = /^(etag|last-modified)$/;

/** An answer without what the address of the app decides: the start of a redirect and the path of a cookie. */
async function answerAt(base: string, request: RawRequest, added: string[]) {
  const { status, headers, body } = await send(base, request);
  const { origin, pathname } = new URL(base);
  const relative = (name: string, value: string) => {
    if (name === "location")
      return new URL(value, origin).href.replace(origin + pathname.replace(/\/$/, ""), "<app>");
    if (name === "set-cookie") return value.replace(/; Path=[^;]*/i, "");
    return name === "allow" ? value.split(/, ?/).sort().join() : value;
  };
  const compared = Object.entries(headers)
    .filter(
      ([name]) => !UNCOMPARED.test(name) && !(request.path.startsWith("/static/") && OF_FILES.test(name)),
    )
    .filter(([name]) => !added.includes(name))
    .map(([name, values]) => [name, values.map((value) => relative(name, value))]);
  const length = request.method === "HEAD" ? headers["content-length"] : undefined;
  // Each version of Python writes its own gzip header.
  const content = headers["content-encoding"] ? gunzipSync(body) : body;
  return { status, headers: Object.fromEntries(compared), length, body: content.toString("latin1") };
}

async function answersAt(base: string, added: string[]) {
  const answers = {};
  for (const [title, request] of Object.entries(requests))
    answers[title] = await answerAt(base, request, added);
  return answers;
}

const text = async (url: string, init?: RequestInit) => (await fetch(url, init)).text();

async function openOnceWaiting(url: string, count: number) {
  await eventually(async () => expect(Number(await text(`${url}/waiting`))).toBe(count));
  await text(`${url}/open`, { method: "POST" });
}

/** The app sends its second event only after the caller has had the first. */
async function expectLiveStream(url: string) {
  const events = (await fetch(`${url}/stream`)).body.pipeThrough(new TextDecoderStream()).values();
  expect((await events.next()).value).toBe("data: first\n\n");
  await openOnceWaiting(url, 1);
  expect((await Array.fromAsync(events)).join("")).toBe("data: second\n\n");
}

/** No call is answered until all are inside the app at once. */
async function expectConcurrency(url: string) {
  const calls = Array.from({ length: 20 }, () => text(`${url}/wait`));
  await openOnceWaiting(url, calls.length);
  expect(await Promise.all(calls)).toEqual(Array(calls.length).fill("through"));
}

/** `added` names the headers that something on the way writes, which are then not compared. */
export function appsSuite(door: Door, added: string[] = []) {
  test.each(Object.keys(apps) as AppName[])(
    "%s answers as on its own server, streams, takes many calls at once and knows its prefix",
    async (name) => {
      await using app = await door.deploy({ runtime: apps[name].runtime, code: await codeOf(name) });
      expect(app).toMatchObject({ style: apps[name].style, warnings: "" });
      await using own = await startOwnServer(name);
      const expected = await answersAt(own.url, added);
      expect(expected).toMatchObject({ GET: { status: 200 }, "an upload of 3 MB": { status: 200 } });
      expect(await answersAt(app.url, added)).toEqual(expected);

      await expectLiveStream(app.url);
      await expectConcurrency(app.url);
      expect(`http://${await text(`${app.url}/link`)}`).toBe(`${app.url}/cookies`);
    },
    DEPLOY_MS,
  );
}
