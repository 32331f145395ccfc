import { expect, test } from "bun:test";
import fc from "fast-check";
import { isOtherLoopback, parseDestination } from "./destination.ts";

test.each([
  ["10.0.0.5", { address: "10.0.0.5" }],
  ["10.0.0.0/8:5432", { address: "10.0.0.0", prefix: 8, port: 5432 }],
  ["0.0.0.0/0", { address: "0.0.0.0", prefix: 0 }],
  ["localhost:5432", { address: "127.0.0.1", port: 5432 }],
  ["FD00:0::/8", { address: "fd00::", prefix: 8 }],
  ["[fd00::/8]:53", { address: "fd00::", prefix: 8, port: 53 }],
  ["[0:0:0:0:0:0:0:1]:5432", { address: "::1", port: 5432 }],
])("%s is a destination", (text, expected) => expect(parseDestination(text)).toEqual(expected));

test.each([
  "",
  "db.internal",
  "10.0.0",
  "10.0.0.0/33",
  "::/129",
  "10.0.0.1:0",
  "10.0.0.1:65536",
  "[10.0.0.1]",
  "10.0.0.1 accept",
])("%j is not", (text) => expect(parseDestination(text)).toBeUndefined());

test("any IPv4 range and port is read back", () => {
  fc.assert(
    fc.property(fc.ipV4(), fc.nat(32), fc.integer({ min: 1, max: 65_535 }), (address, prefix, port) => {
      expect(parseDestination(`${address}/${prefix}:${port}`)).toEqual({ address, prefix, port });
    }),
  );
});

test("of loopback, only the usual addresses and the whole range can be opened", () => {
  const others = ["127.0.0.1", "::1", "127.0.0.0/8", "127.0.1.1", "10.0.0.1"].filter((text) =>
    isOtherLoopback(parseDestination(text) ?? { address: "" }),
  );
  expect(others).toEqual(["127.0.1.1"]);
});
