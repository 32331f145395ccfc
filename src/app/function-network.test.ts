import { expect, test } from "bun:test";
import { scratchDirectory } from "#test/files.ts";
import { DataDirectory } from "./data-directory.ts";
import { chooseNetwork } from "./function-network.ts";
import { readSettings } from "./settings.ts";

function start(path: string, host: string, environment: Record<string, string> = {}) {
  const directory = new DataDirectory(path);
  directory.claim();
  try {
    const { mode, exempt } = chooseNetwork(readSettings(environment), directory, host, []);
    return mode === "private" && exempt ? "private but for the first" : mode;
  } finally {
    directory.release();
  }
}

test("a directory becomes private when it is first served beyond loopback, and stays so", () => {
  const path = scratchDirectory();
  expect(start(path, "127.0.0.1", { SLESS_PUBLIC_URL: "http://[::1]:8090" })).toBe("host");
  expect(start(path, "127.0.0.1", { SLESS_FUNCTION_NETWORK: "private" })).toBe("private");
  expect(start(path, "localhost")).toBe("host");
  expect(start(path, "0.0.0.0", { SLESS_FUNCTION_NETWORK: "host" })).toBe("host");
  expect(start(path, "127.0.0.1")).toBe("private but for the first");
});

test.each([
  ["databases", "must list addresses and CIDRs"],
  ["127.0.1.1:5432", "only 127.0.0.1 and ::1"],
  ["db.internal:5432", "must list addresses and CIDRs"],
])("a private network refuses %s in SLESS_EGRESS_ALLOW", (entry, message) => {
  const environment = { SLESS_FUNCTION_NETWORK: "private", SLESS_EGRESS_ALLOW: entry };
  expect(() => start(scratchDirectory(), "127.0.0.1", environment)).toThrow(message);
});

test("the machine's network ignores a cluster's namespaces in SLESS_EGRESS_ALLOW, as released", () => {
  expect(start(scratchDirectory(), "127.0.0.1", { SLESS_EGRESS_ALLOW: "databases" })).toBe("host");
});
