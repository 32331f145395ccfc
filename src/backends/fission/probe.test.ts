import { expect, test } from "bun:test";
import { Problem } from "#support/problem.ts";
import { awaitVersion } from "./probe.ts";

test("a probe that finds every instance busy is sent again", async () => {
  const key = { namespace: "acme", name: "f" };
  let probes = 0;
  const connection = {
    async call() {
      if (++probes === 1) throw new Problem("rate_limited", "No instance came free.");
      return { response: Response.json({ version: "v2" }) };
    },
    async [Symbol.asyncDispose]() {},
  };
  const subject = { target: key, version: { key, id: "v2" }, secrets: { adapter: { probeKey: "key" } } };
  const prober = { reach: async () => connection };
  const report = await awaitVersion(prober, subject as never, new AbortController().signal);
  expect([report.style, probes]).toEqual(["fission", 2]);
});
