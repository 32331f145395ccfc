import { describe, expect, test } from "bun:test";
import type { Stack } from "./stack.ts";

const IS_NUMBER = { "is-number": "7.0.0" };

const CALLBACK = `exports.greet = (context, callback) =>
  callback(201, String(require("is-number")("5")), { "x-form": "callback" });`;

const MODULE = `export const handler = async ({ request }) => {
  if (request.query.as === "throw") throw new Error("private words");
  if (request.query.as === "nothing") return undefined;
  return { status: 200, body: { module: true } };
};`;

const SIMPLE = `import isNumber from "is-number";
const atLoad = [process.env.GREETING, process.env.TOKEN, isNumber("5")].join(" ");
export default async ({ request, response }) => {
  switch (request.query.as) {
    case "object": return { a: 1 };
    case "envelope": return { body: "made", headers: { "x-made": "yes" } };
    case "written": return void response.status(202).send("written");
    case "nothing": return undefined;
    case "throw": throw new Error("private words");
    default: return atLoad;
  }
};`;

export function nodejs(stack: Stack) {
  stack.plain("node-built", {
    code: { "package.json": JSON.stringify({ dependencies: IS_NUMBER }), "lib.js": CALLBACK },
    entrypoint: "lib.greet",
  });
  stack.plain("node-module", { code: { "app.mjs": MODULE }, entrypoint: "app.handler" });
  stack.simple(
    "node",
    { "package.json": JSON.stringify({ type: "module", dependencies: IS_NUMBER }), "index.js": SIMPLE },
    { env_vars: { GREETING: "héllo" }, secret_env_vars: { TOKEN: "s3cret" } },
  );

  describe("Node", () => {
    test("a simple function has its variables and dependencies as it loads", async () => {
      expect(await stack.reply("/node")).toEqual([200, "héllo s3cret true"]);
    });

    test.each([
      ["object", 200, '{"a":1}'],
      ["envelope", 200, "made"],
      ["written", 202, "written"],
      ["nothing", 200, ""],
      ["throw", 500, "Internal Server Error"],
    ])("a simple function answers: %s", async (form, status, text) => {
      expect(await stack.reply(`/node?as=${form}`)).toEqual([status, text]);
    });

    test("a plain Package is built, and may call back", async () => {
      const response = await stack.call("/node-built");
      expect([response.status, await response.text()]).toEqual([201, "true"]);
      expect(response.headers.get("x-form")).toBe("callback");
      expect(stack.terraform.resources["fission_package.node-built"].build_status).toBe("succeeded");
    });

    test("a plain ES module is served", async () => {
      expect(await stack.json("/node-module")).toEqual({ module: true });
    });

    test.each(["throw", "nothing"])("a plain function is a 500, and lives on: %s", async (form) => {
      expect((await stack.reply(`/node-module?as=${form}`))[0]).toBe(500);
      expect((await stack.reply("/node-module"))[0]).toBe(200);
    });
  });
}
