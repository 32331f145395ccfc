// The life of one installation on two nodes: it is upgraded from release 0.1.20, loses a node, and is restored into an
// empty cluster. Each part works on what the one before has left, so run the whole file.
import { afterAll, beforeAll, describe } from "bun:test";
import { sharedDns } from "#test/dns.ts";
import { postgresTools } from "#test/postgres.ts";
import { rabbitMqTools } from "#test/rabbitmq.ts";
import { describeWith } from "#test/tools.ts";
import { NODE_ADDRESS } from "../harness/layout.ts";
import { describeInCluster } from "../harness/suite.ts";
import { nodeLossSuite } from "./node-loss.suite.ts";
import { restoreSuite } from "./restore.suite.ts";
import { type Site, startSite } from "./site.ts";
import { upgradeSuite } from "./upgrade.suite.ts";

// The tests' own requests must not meet a kept connection to a server that has been lost since.
const pooling = fetch;
globalThis.fetch = (input, init) => pooling(input, { ...init, keepalive: false });

function installation() {
  const surroundings = new AsyncDisposableStack();
  const dns = sharedDns(NODE_ADDRESS);
  let site: Site;
  beforeAll(async () => {
    site = await startSite(surroundings, dns.address);
  }, 600_000);
  afterAll(() => surroundings.disposeAsync());

  describe("an upgrade", () => upgradeSuite(() => site));
  describe("a node's loss", () => nodeLossSuite(() => site));
  describe("a restore", () => restoreSuite(() => site, dns));
}

describeInCluster("two nodes", () => {
  const tools = ["helm", "weed", "rclone", "git", "pebble-challtestsrv", ...postgresTools, ...rabbitMqTools];
  describeWith(tools, "with the pods driver", installation);
});
