// Certificates under `sless up`, from Let's Encrypt's own test authority.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { issueCertificate } from "#test/certificates.ts";
import { Daemon } from "#test/daemon.ts";
import { sharedDns } from "#test/dns.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";
import { Server } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { connect } from "#test/websocket.ts";
import { deployApp } from "./apps.ts";
import { answerAt, deployNamed, domainOnce } from "./domains.ts";

const LIFE_SEC = 30;

describeWith(["pebble", "pebble-challtestsrv", "openssl"], "certificates by ACME", () => {
  const dns = sharedDns();
  const [httpPort, httpsPort, acmePort, managementPort] = freePorts(4);
  let [pebble, server, root]: [Daemon, Server, string] = [];

  beforeAll(async () => {
    const authority = issueCertificate("/CN=test-authority");
    const { certPath: certificate, keyPath: privateKey } = issueCertificate("/CN=pebble", {
      issuer: authority,
      names: "IP:127.0.0.1",
    });
    const addresses = {
      listenAddress: `127.0.0.1:${acmePort}`,
      managementListenAddress: `127.0.0.1:${managementPort}`,
    };
    const config = {
      ...addresses,
      certificate,
      privateKey,
      httpPort,
      tlsPort: httpsPort,
      certificateValidityPeriod: LIFE_SEC,
    };
    // The server still needs whatever authority its package registry has.
    const others = process.env.NODE_EXTRA_CA_CERTS
      ? readFileSync(process.env.NODE_EXTRA_CA_CERTS, "utf8")
      : "";
    const folder = scratchDirectory({
      "pebble.json": JSON.stringify({ pebble: config }),
      "trusted.pem": `${others}\n${authority.cert}`,
    });
    pebble = new Daemon(
      "pebble",
      { config: join(folder, "pebble.json"), dnsserver: dns.address },
      { env: { PEBBLE_VA_NOSLEEP: "1" } },
    );
    await pebble.until(async () => {
      root = await (
        await fetch(`https://127.0.0.1:${managementPort}/roots/0`, { tls: { ca: authority.cert } })
      ).text();
      return true;
    });
    server = new Server({
      SLESS_ACME_URL: `https://127.0.0.1:${acmePort}/dir`,
      SLESS_ACME_EMAIL: "admin@cloud.test",
      SLESS_HTTPS_PORT: `${httpsPort}`,
      SLESS_DNS_SERVERS: dns.address,
      SLESS_PUBLIC_URL: `https://console.cloud.test:${httpsPort}`,
      SLESS_FUNCTION_NETWORK: "host",
      SLESS_APPS_DOMAIN: "apps.cloud.test",
      NODE_EXTRA_CA_CERTS: join(folder, "trusted.pem"),
    });
    server.url = `http://127.0.0.1:${httpPort}`;
    await dns.pointAtLoopback("console.cloud.test");
    await server.start();
  });
  afterAll(() => Promise.all([server.stop(), pebble.stop()]));

  const trusting = (host: string) => ({ ca: root, servername: host, headers: { host } });

  /** It fails unless the certificate is valid for the host. */
  function getSecurely(host: string, path = "/") {
    return new Promise<{ body: string; serial: string }>((resolve, reject) => {
      request(
        { hostname: "127.0.0.1", port: httpsPort, path, agent: false, ...trusting(host) },
        async (answer) => {
          const { serialNumber: serial } = answer.socket.getPeerCertificate();
          resolve({ body: await text(answer), serial });
        },
      )
        .on("error", reject)
        .end();
    });
  }

  test("the console's host and each function's own get one", async () => {
    const tenant = await server.tenant();
    const host = `shop-${tenant.namespace.slice(-16)}.apps.cloud.test`;
    await dns.pointAtLoopback(host);
    await deployNamed(tenant, "shop");
    expect((await tenant.api("GET /functions/shop")).body.app_url).toBe(`https://${host}:${httpsPort}`);
    await eventually(async () => expect((await getSecurely(host)).body).toBe(`shop https://${host}/`));
    await eventually(async () =>
      expect((await getSecurely("console.cloud.test", "/health")).body).toContain("ok"),
    );
  });

  test("a domain is proved, gets a certificate, renews it under an open socket, and keeps it over a restart", async () => {
    const [ann, bob] = [await server.tenant(), await server.tenant()];
    await Promise.all([deployApp(ann, "chat"), deployNamed(bob, "shop")]);
    const host = "chat.example.test";
    const { dns: records } = (await ann.api("POST /domains", { host, function: "chat" })).body;
    expect(records[1]).toEqual({ type: "CNAME", name: host, value: "console.cloud.test" });
    await dns.publishText(records[0]);
    await domainOnce(ann, host, {
      state: "waiting_for_certificate",
      message: expect.stringContaining("an address"),
    });
    await dns.pointAtLoopback(host);
    await domainOnce(ann, host, { state: "ready", url: `https://${host}:${httpsPort}` });

    const first = await getSecurely(host, "/headers");
    expect(JSON.parse(first.body)).toMatchObject({ host, "x-forwarded-proto": "https" });
    expect(await answerAt(server.url, host, "/a?b")).toBe(`308 https://${host}:${httpsPort}/a?b`);
    expect(await bob.api("POST /domains", { host, function: "shop" })).toMatchObject({ status: 409 });

    using member = await connect(`https://127.0.0.1:${httpsPort}/`, trusting(host));
    await member.next();
    await eventually(
      async () => expect((await getSecurely(host)).serial).not.toBe(first.serial),
      2 * LIFE_SEC * 1000,
    );
    member.socket.send("still here");
    expect(await member.next()).toBe("still here");

    const { serial } = await getSecurely(host);
    await server.stop();
    expect(await member.closed).toStartWith("1001 ");
    await pebble.stop();
    await server.start();
    expect((await getSecurely(host)).serial).toBe(serial);
    await domainOnce(ann, host, {
      message: expect.stringMatching(/issued none.*cannot be reached.*refused.*next try/i),
    });
    await ann.api(`DELETE /domains/${host}`);
    await eventually(async () => expect(await answerAt(server.url, host)).toBe("404"));
  });
});
