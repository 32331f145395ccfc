import { describe, expect, test } from "bun:test";
import { Pods } from "#store/pods.ts";
import { eventually } from "#test/eventually.ts";
import { languages, onCluster } from "./site.ts";
import type { Stack } from "./stack.ts";

const NODE = `module.exports = async ({ request }) => {
  for (const kept = []; request.query.eat; ) kept.push(Buffer.alloc(1 << 22, 1));
  if (request.query.exit) process.exit(3);
  return "alive";
};`;

const PYTHON = `import os

def handler(context):
    if context.request.args.get("exit"):
        os._exit(3)
    return "alive"
`;

/** On a cluster this waits for the container to be back, since Fission goes on calling a pod that it has not seen fail. */
export async function crash(stack: Stack, name: string, call: () => Promise<[number, string]>) {
  expect((await call())[0]).toBeGreaterThanOrEqual(500);
  if (!onCluster) return;
  const { store, namespace } = stack.site;
  await eventually(async () => {
    const { items } = await store.list(Pods, { namespace, labels: { functionName: stack.name(name) } });
    expect(items.flatMap(({ status }) => status.containerStatuses)).toContainEqual(
      expect.objectContaining({ restartCount: 1, ready: true }),
    );
  }, 120_000);
}

export function crashes(stack: Stack) {
  const cases: [string, string, object, object][] = [
    ["eater", "eat", { "index.js": NODE }, {}],
    ["quitter-on", "exit", { "index.js": NODE }, { min_scale: 1 }],
  ];
  if (languages.includes("python"))
    cases.push(["quitter", "exit", { "main.py": PYTHON }, { runtime: "python" }]);
  for (const [name, , code, attributes] of cases) stack.simple(name, code, attributes);

  describe("after a crash", () => {
    test.each(cases.map(([name, how]) => [name, how]))("%s answers the next call", async (name, how) => {
      await crash(stack, name, () => stack.reply(`/${name}?${how}=1`));
      expect(await stack.reply(`/${name}`)).toEqual([200, "alive"]);
    });
  });
}
