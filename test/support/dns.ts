import { afterAll, beforeAll } from "bun:test";
import { Daemon } from "./daemon.ts";
import { freePorts } from "./ports.ts";

/** A DNS server for the tests of a suite. It knows only the records that they publish. */
export function sharedDns(host = "127.0.0.1") {
  const [port, managementPort] = freePorts(2);
  const address = `${host}:${port}`;
  const manage = (action: string, body: object) =>
    fetch(`http://127.0.0.1:${managementPort}/${action}`, { method: "POST", body: JSON.stringify(body) });
  let daemon: Daemon;
  beforeAll(async () => {
    const others = { http01: "", https01: "", tlsalpn01: "", defaultIPv4: "", defaultIPv6: "" };
    daemon = new Daemon("pebble-challtestsrv", {
      ...others,
      dns01: address,
      management: `127.0.0.1:${managementPort}`,
    });
    await daemon.until(async () => (await manage("clear-txt", { host: "none.test." })).ok);
  });
  afterAll(() => daemon.stop());
  return {
    address,
    publishText: ({ name, value }) => manage("set-txt", { host: `${name}.`, value }),
    clearText: ({ name }) => manage("clear-txt", { host: `${name}.` }),
    pointAtLoopback: (host: string) => manage("add-a", { host: `${host}.`, addresses: ["127.0.0.1"] }),
  };
}
