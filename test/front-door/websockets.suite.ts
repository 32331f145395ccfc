// WebSockets and long streams, on any backend.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import { connect } from "#test/websocket.ts";
import { deployApp, everything, recorded } from "./apps.ts";

export interface Site {
  signUp(): Promise<Tenant>;
  /** By then an instance with an idle timeout of 5 s would have been ended. */
  reapedAfterSec: number;
}

const PATIENCE_MS = 600_000;

async function join(url: string, options?: object) {
  const member = await connect(url, options);
  return Object.assign(member, { welcome: JSON.parse(await member.next()) });
}

export function webSocketsSuite({ signUp, reapedAfterSec }: Site) {
  test(
    "a ws chat passes messages, subprotocols, refusals and closures, and is in the history",
    async () => {
      const tenant = await signUp();
      const url = await deployApp(tenant, "chat", { maxScale: 1 });
      using ann = await join(`${url}/lobby?name=ann`, {
        protocols: ["chat.v1", "chat.v2"],
        headers: tenant.authorization,
      });
      using bob = await join(`${url}/bob`);
      expect(ann.socket.protocol).toBe("chat.v2");
      expect(ann.headers["set-cookie"]).toEqual([expect.stringMatching(/^seat=7/)]);
      expect(ann.welcome).toMatchObject({ url: "/lobby?name=ann", headers: { host: new URL(url).host } });
      expect(
        Object.keys(ann.welcome.headers).filter((name) => /^(authorization|x-sless)/.test(name)),
      ).toEqual([]);

      const sent = [
        "héllo 👋",
        "",
        randomBytes(1_000_000),
        ...Array.from({ length: 300 }, (_, index) => `${index}`),
      ];
      for (const message of sent) ann.socket.send(message);
      for (const member of [ann, bob]) expect(await Array.fromAsync(sent, member.next)).toEqual(sent);

      await expect(connect(`${url}/banned`)).rejects.toEqual({ status: 403, body: "You are banned." });
      // Browsers and `ws` insist on a subprotocol, so it is offered behind the client's back.
      using undecided = await join(url, { headers: { "sec-websocket-protocol": "chat.v1" } });
      expect(undecided.headers["sec-websocket-protocol"]).toBeUndefined();
      ann.socket.close(4000, "bye");
      bob.socket.send("/leave");
      expect(await bob.closed).toBe("4001 as you wish");
      await eventually(async () => expect((await (await fetch(url)).json()).closures).toContain("4000 bye"));
      using dropped = await join(`${url}/dropped`);
      dropped.socket.send("/drop");
      expect(await dropped.closed).toBe("1011 The function failed.");

      expect(await recorded(tenant, "chat", "/lobby")).toMatchObject({ status: 101, error: null });
      expect(await recorded(tenant, "chat", "/banned")).toMatchObject({ status: 403 });
      expect(await recorded(tenant, "chat", "/dropped")).toMatchObject({
        status: 502,
        error: expect.stringContaining("dropped"),
      });
    },
    PATIENCE_MS,
  );

  test(
    "a FastAPI app has its WebSockets, its streamed uploads and its CORS",
    async () => {
      const url = await deployApp(await signUp(), "fastapi");
      using ann = await join(`${url}/rooms/caf%C3%A9?name=ann`);
      expect(ann.welcome).toEqual({
        room: "café",
        name: "ann",
        url: `${url.replace("http", "ws")}/rooms/café?name=ann`,
      });
      ann.socket.send("hi");
      expect(await ann.next()).toBe("ann said hi");
      ann.socket.send("/leave");
      expect(await ann.closed).toBe("4001 as you wish");
      await expect(connect(`${url}/rooms/a?name=banned`)).rejects.toMatchObject({ status: 403 });

      const origin = "https://page.example";
      const preflight = await fetch(`${url}/digest`, {
        method: "OPTIONS",
        headers: { origin, "access-control-request-method": "PUT" },
      });
      expect([preflight.status, preflight.headers.get("access-control-allow-methods")]).toEqual([200, "PUT"]);
      const bytes = randomBytes(5_000_000);
      const answer = await fetch(`${url}/digest`, {
        method: "PUT",
        headers: { origin },
        body: ReadableStream.from([bytes]),
      });
      expect(answer.headers.get("access-control-allow-origin")).toBe(origin);
      expect(await answer.json()).toBe(Bun.SHA256.hash(bytes, "hex"));
    },
    PATIENCE_MS,
  );

  test(
    "a socket outlives the timeout and keeps its instance, until a redeploy or a change of access closes it",
    async () => {
      const tenant = await signUp();
      const settings = { ...everything("chat"), timeoutSec: 3, idleTimeoutSec: 5, maxScale: 1 };
      const url = await deployApp(tenant, "chat", settings);
      using first = await join(`${url}/first`);
      await Bun.sleep(reapedAfterSec * 1000);
      first.socket.send("still here");
      expect(await first.next()).toBe("still here");
      expect((await (await fetch(url)).json()).instance).toBe(first.welcome.instance);

      const renewed = { ...settings, env: { GREETING: "new" } };
      await tenant.deploy("chat", undefined, renewed);
      expect(await first.closed).toStartWith("1012 ");
      expect((await recorded(tenant, "chat", "/first")).duration_ms).toBeGreaterThan(reapedAfterSec * 1000);
      using second = await join(url);
      expect(second.welcome.greeting).toBe("new");

      await tenant.deploy("chat", undefined, { ...renewed, private: true });
      expect(await second.closed).toMatch(/^10(08|12) /);
      await eventually(() => expect(connect(url)).rejects.toMatchObject({ status: 401 }));
      await expect(connect(url, { headers: (await signUp()).authorization })).rejects.toMatchObject({
        status: 403,
      });
      using owner = await join(url, { headers: tenant.authorization });
      await tenant.api("DELETE /functions/chat");
      expect(await owner.closed).toMatch(/^10(08|12) /);
    },
    PATIENCE_MS,
  );

  test(
    "a long stream keeps its instance",
    async () => {
      const url = await deployApp(await signUp(), "chat", {
        timeoutSec: 300,
        idleTimeoutSec: 5,
        maxScale: 1,
      });
      const streamed = await (await fetch(`${url}/ticks?${reapedAfterSec}`)).text();
      const { instance } = await (await fetch(url)).json();
      expect(streamed).toBe(`start${".".repeat(reapedAfterSec)}${instance}`);
    },
    PATIENCE_MS,
  );
}
