import { expect, test } from "bun:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { CapacityGate } from "./capacity-gate.ts";

function gateFor(capacity: object, replicas = 1) {
  const held = new Map();
  const router = {
    call: (_, { path }) =>
      new Promise((resolve) => held.set(path, () => resolve({ response: new Response(path) }))),
  };
  const gate = new CapacityGate(router, replicas);
  const call = (path: string, signal?: AbortSignal) =>
    gate
      .call(
        { namespace: "a", name: "f" },
        { path, signal, headers: new Map(), capacity: { timeoutMs: 600_000, ...capacity } },
      )
      .then(
        ({ response }) => response.text(),
        () => "left",
      );
  const sent = () => nextTurn().then(() => [...held.keys()]);
  return { call, sent, answer: (path: string) => held.get(path)() };
}

test("each replica lets through its part of what the pods can take, and the rest as those end", async () => {
  const { call, sent, answer } = gateFor({ concurrency: 1, maxScale: 5 }, 2);
  const calls = ["/1", "/2", "/3"].map((path) => call(path));
  expect(await sent()).toEqual(["/1", "/2"]);
  answer("/2");
  expect(await sent()).toEqual(["/1", "/2", "/3"]);
  for (const path of ["/1", "/3"]) answer(path);
  expect(await Promise.all(calls)).toEqual(["/1", "/2", "/3"]);
});

test("a serial pod stays taken after its caller has left, and a call that had not begun is never sent", async () => {
  const { call, sent, answer } = gateFor({ concurrency: 1, maxScale: 1 });
  const callers = new AbortController();
  const left = [call("/running", callers.signal), call("/waiting", callers.signal)];
  const next = call("/next");
  await sent();
  callers.abort();
  expect(await Promise.all(left)).toEqual(["left", "left"]);
  expect(await sent()).toEqual(["/running"]);
  answer("/running");
  expect(await sent()).toEqual(["/running", "/next"]);
  answer("/next");
  expect(await next).toBe("/next");
});
