import { beforeAll, describe, expect, test } from "bun:test";
import { createHash, randomBytes } from "node:crypto";
import { Packages } from "#backends/fission/objects/kinds.ts";
import { eventually } from "#test/eventually.ts";
import { keepCalling } from "#test/server.ts";
import type { Stack } from "./stack.ts";

export const APPLY_MS = 600_000;

const answering = (expression: string) =>
  `module.exports = async ({ request }) => ({ status: 200, body: String(${expression}) });`;
const depending = (version: string) => ({
  "package.json": JSON.stringify({ dependencies: { "is-number": version } }),
});

/** Does not compress, so an archive with it is too large for a Package to hold. */
const BALLAST = randomBytes(300_000);
const BALLAST_SUM = createHash("sha256").update(BALLAST).digest("hex");
const SUM = `require("crypto").createHash("sha256").update(require("fs").readFileSync(__dirname + "/ballast")).digest("hex")`;

const MOUNTED = `["secrets", "configs"].map((kind) => require("fs").readFileSync(
  ["", kind, request.headers["x-fission-function-namespace"], request.query.name, "word"].join("/"), "utf8"))`;

/** Everything here answers with its edition. */
function declare(stack: Stack, edition: string) {
  const code = { "index.js": answering(`"${edition}"`) };
  const large = { ballast: BALLAST, "index.js": answering(`"${edition} " + ${SUM}`) };
  const alwaysOn = { executor_type: "newdeploy", min_scale: 1 };
  stack.plain("pooled", { code, entrypoint: "index" });
  stack.plain("deployed", { code, entrypoint: "index", fn: alwaysOn });
  stack.plain("large", { code: { ...large, ...depending("7.0.0") }, entrypoint: "index" });
  const simple = stack.simple("simple", code);
  stack.simple("simple-on", code, { min_scale: 1 });
  const size = edition === "one" ? 128 : 192;
  stack.simple("resized", code, { min_scale: 1, memory_mb: size, labels: { edition } });
  stack.route("simple-too", { url: "/simple-too", function: simple, methods: ["GET"] });
  stack.simple("simple-large", large);
  stack.plain("mounts", {
    code: { "index.js": answering(MOUNTED) },
    entrypoint: "index",
    fn: {
      secrets: [stack.resource("secret", "words", { data: { word: `sécret ${edition}` } })],
      configmaps: [stack.resource("configmap", "words", { data: { word: `config ${edition}\n` } })],
    },
  });
}

function expectations(stack: Stack, edition: string): Record<string, [string, string]> {
  return {
    "a pooled function": ["/pooled", edition],
    "a newdeploy function": ["/deployed", edition],
    "a built Package over 256 KiB": ["/large", `${edition} ${BALLAST_SUM}`],
    "a simple function": ["/simple", edition],
    "a simple function that is always on": ["/simple-on", edition],
    "a simple function over 256 KiB": ["/simple-large", `${edition} ${BALLAST_SUM}`],
    "a Secret and a ConfigMap": [
      `/mounts?name=${stack.name("words")}`,
      `sécret ${edition},config ${edition}\n`,
    ],
  };
}

/** Must come first, to call the moment that the apply ends. */
export function firstDeploy(stack: Stack) {
  declare(stack, "one");

  describe("as the first apply ends", () => {
    test("every URL answers", async () => {
      const expected = Object.values(expectations(stack, "one"));
      const replies = await Promise.all(expected.map(([path]) => stack.reply(path)));
      expect(replies).toEqual(expected.map(([, text]) => [200, text]));
    });

    test("large code lies in the archive store", async () => {
      const { store, namespace } = stack.site;
      const { spec } = await store.get(Packages, { namespace, name: stack.name("large") });
      expect(spec.source).toMatchObject({ type: "url", checksum: { type: "sha256" } });
    });
  });
}

export function redeploys(stack: Stack) {
  describe("a redeploy of warm functions", () => {
    let meanwhile: string[];
    beforeAll(async () => {
      const stops = ["/simple", "/resized"].map((path) => keepCalling(() => stack.call(path), 1));
      declare(stack, "two");
      await stack.apply().finally(async () => {
        meanwhile = (await Promise.all(stops.map((stop) => stop()))).flat();
      });
    }, APPLY_MS);

    test.each(["/simple", "/simple-too", "/simple-on", "/resized"])(
      "has switched %s when the apply ends",
      async (path) => {
        const replies = await Promise.all(Array.from({ length: 10 }, () => stack.reply(path)));
        expect(replies).toEqual(replies.map(() => [200, "two"]));
      },
    );

    test("fails no call of a simple function", () => {
      expect(meanwhile.filter((answer) => !/^200 (one|two)$/.test(answer))).toEqual([]);
    });

    for (const [subject, [path, text]] of Object.entries(expectations(stack, "two"))) {
      test(`reaches ${subject}`, () =>
        eventually(async () => expect(await stack.reply(path)).toEqual([200, text]), 90_000));
    }

    test("leaves nothing to plan, whatever Fission wrote back", () => stack.terraform.expectEmptyPlan());
  });

  describe("a redeploy that fails", () => {
    let output: string;
    beforeAll(async () => {
      const unbuildable = { "index.js": answering('"three"'), ...depending("999.0.0") };
      stack.plain("large", { code: unbuildable, entrypoint: "index" });
      stack.simple("simple-large", unbuildable);
      stack.simple("simple", { "index.js": '\nthrow new Error("cannot start");' });
      output = await stack.failToApply();
    }, APPLY_MS);

    test("shows each build's log, and the load error with its line", () => {
      const errors = output.split("Error: ").filter((error) => /The build failed.*is-number@999/.test(error));
      expect(errors, output).toHaveLength(2);
      expect(output).toMatch(/does not load: .*index\.js, line 2.*cannot start/);
    });

    test("leaves the old code serving", async () => {
      for (const [path, text] of Object.values(expectations(stack, "two")))
        expect(await stack.reply(path)).toEqual([200, text]);
    });
  });
}
