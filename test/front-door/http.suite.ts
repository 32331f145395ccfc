// HTTP's rules on the hops to any backend.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import { send } from "../styles/send.ts";
import { deployApp, recorded } from "./apps.ts";

export interface Site {
  signUp(): Promise<Tenant>;
  /** Fission's router is given a body only once it is whole. */
  passesBodiesOn: boolean;
}

const PATIENCE_MS = 600_000;

/** Sends the start of a body, and leaves the rest to the test. */
export function beginUpload(url: string, headers: object = {}) {
  const upload = request(url, { method: "POST", headers, agent: false }).on("error", () => {});
  upload.flushHeaders();
  return upload;
}

export function httpSuite({ signUp, passesBodiesOn }: Site) {
  test(
    "bodies arrive whole with any method, a broken answer is a failure, and hop-by-hop headers stay behind",
    async () => {
      const tenant = await signUp();
      const url = await deployApp(tenant, "chat", { timeoutSec: 4, maxScale: 1 });
      for (const [method, size] of Object.entries({
        DELETE: 30,
        OPTIONS: 200_000,
        PROPFIND: 1,
        PUT: 9_000_000,
      })) {
        const bytes = randomBytes(size);
        for (const body of [bytes, ReadableStream.from([bytes])]) {
          const answer = await fetch(`${url}/digest`, { method, body });
          expect(await answer.text()).toBe(`${method} ${Bun.SHA256.hash(bytes, "hex")}`);
        }
      }
      expect(
        await send(url, {
          method: "POST",
          path: "/refuse",
          body: randomBytes(9_000_000),
          headers: { connection: "keep-alive" },
        }),
      ).toMatchObject({ status: 413, body: Buffer.from("too much") });

      const headers = { connection: "close, X-Hop", "x-hop": "1", "x-end": "1", te: "trailers" };
      const seen = JSON.parse((await send(url, { path: "/headers", headers })).body.toString());
      expect([seen["x-hop"], seen.te, seen["x-end"], seen.via]).toEqual([
        undefined,
        undefined,
        "1",
        "1.1 sless",
      ]);
      const { headers: answered } = await fetch(`${url}/headers`);
      expect(answered.get("content-length")).toMatch(/^\d+$/);
      // Fission's router guesses a type.
      if (passesBodiesOn) expect(answered.get("content-type")).toBeNull();

      for (const path of ["/throw", "/ticks?60"])
        await expect((await fetch(url + path)).text()).rejects.toThrow();
      expect(await recorded(tenant, "chat", "/throw")).toMatchObject({
        status: 502,
        error: expect.stringContaining("broke off"),
      });
      expect(await recorded(tenant, "chat", "/ticks")).toMatchObject({
        error: expect.stringMatching(/timed out|its timeout|out of time/),
      });
    },
    PATIENCE_MS,
  );

  if (!passesBodiesOn) return;

  test(
    "an app reads a body as it arrives, a slow caller uses none of its time, and a cut body never ends",
    async () => {
      const tenant = await signUp();
      const url = await deployApp(tenant, "chat", { timeoutSec: 2, maxScale: 1 });
      const upload = beginUpload(`${url}/echo`);
      upload.write("first");
      const [answer] = await once(upload, "response");
      expect(`${(await once(answer, "data"))[0]}`).toBe("first");
      await Bun.sleep(3000);
      upload.end("second");
      expect((await answer.toArray()).join("")).toBe("second");

      const state = async () => (await fetch(url)).json();
      for (const headers of [{}, { "content-length": 200_000 }]) {
        const hook = beginUpload(`${url}/hook`, headers);
        const answered = once(hook, "response");
        await Bun.sleep(200);
        hook.end(Buffer.alloc(200_000));
        expect((await answered)[0].statusCode).toBe(202);
      }
      await eventually(async () => expect((await state()).hooks).toEqual([200_000, 200_000]));
      const slammed = await fetch(`${url}/slam`, { method: "POST", body: randomBytes(5_000_000) });
      expect([slammed.status, await slammed.text()]).toEqual([413, "too much"]);
      expect((await fetch(`${url}/switch`)).status).toBeGreaterThanOrEqual(500);

      const { instance } = await state();
      const endless = await fetch(`${url}/digest`, {
        method: "POST",
        body: ReadableStream.from([randomBytes(11 << 20)]),
      });
      expect([endless.status, (await endless.json()).error]).toEqual([
        413,
        expect.stringContaining("SLESS_MAX_BODY_MB"),
      ]);
      const abandoned = beginUpload(`${url}/digest`, { "content-length": 9_000_000 });
      await new Promise((resolve) => abandoned.write(randomBytes(8_000_000), resolve));
      await Bun.sleep(200);
      abandoned.destroy();
      await eventually(async () =>
        expect(await state()).toMatchObject({ instance, uploads: ["aborted", "aborted"] }),
      );
      expect(tenant.server.log ?? "").not.toContain("Unexpected error");
    },
    PATIENCE_MS,
  );
}
