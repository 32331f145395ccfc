import { expect, test } from "bun:test";
import { type CurlRequest, curlCommand } from "./curl.ts";

const HOSTILE = `it's "$HOME" \`id\` $(id) \\n !1; exit`;

/** Runs the command in a real shell, and tells what reached the server. */
async function received(request: Omit<CurlRequest, "url">, path = "/"): Promise<unknown> {
  let seen: unknown;
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(got) {
      const { pathname, search } = new URL(got.url);
      seen = {
        method: got.method,
        path: decodeURIComponent(pathname + search),
        headers: got.headers.toJSON(),
        body: await got.text(),
      };
      return new Response("ok");
    },
  });
  const command = curlCommand({ ...request, url: server.url.origin + path });
  const shell = Bun.spawn(["sh", "-c", command], {
    env: { PATH: process.env.PATH, SLESS_API_TOKEN: "t0ken" },
    stdout: "ignore",
    stderr: "ignore",
  });
  expect(await shell.exited).toBe(0);
  return seen;
}

test("what was typed arrives as it is, whatever a shell or curl would make of it", async () => {
  const body = `@file\n${HOSTILE} привет\n`;
  const headers = { "x-text": HOSTILE, "x-empty": "" };
  const path = "/?a[1-3]={x,y}&b='$c'";
  expect(await received({ method: "PUT", headers, body, needsToken: false }, path)).toMatchObject({
    method: "PUT",
    path,
    headers,
    body,
  });
});

test("the token comes from the environment", async () => {
  expect(await received({ method: "HEAD", headers: {}, body: "", needsToken: true })).toMatchObject({
    method: "HEAD",
    headers: { authorization: "Bearer t0ken" },
  });
});
