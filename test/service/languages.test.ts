import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { Server, sharedServer } from "#test/server.ts";
import { describeWith, type Tool } from "#test/tools.ts";

const server = sharedServer();

/** Each prints a line, and answers with the variable GREETING followed by the given word. */
const snippets: [string, Tool[], (word: string) => string][] = [
  [
    "nodejs",
    [],
    (word) => `export default () => { console.log("printed"); return process.env.GREETING + " ${word}"; };`,
  ],
  [
    "python",
    ["python3"],
    (word) =>
      `import os\n\ndef main():\n    print("printed")\n    return os.environ["GREETING"] + " ${word}"\n`,
  ],
  [
    "go",
    ["go", "cc"],
    (word) =>
      `func Handler(w http.ResponseWriter, r *http.Request) {\n\tfmt.Println("printed")\n\tfmt.Fprint(w, os.Getenv("GREETING")+" ${word}")\n}\n`,
  ],
  [
    "php",
    ["php"],
    (word) => `<?php function handler() { error_log("printed"); return getenv("GREETING") . " ${word}"; }`,
  ],
  ["ruby", ["ruby"], (word) => `def handler\n  puts "printed"\n  ENV["GREETING"] + " ${word}"\nend\n`],
  [
    "perl",
    ["dancer2", "twiggy"],
    (word) => `return sub { print STDERR "printed\\n"; "$ENV{GREETING} ${word}" };`,
  ],
];

/** A machine's first Go build compiles the standard library. */
const PATIENCE_MS = 540_000;

for (const [language, tools, code] of snippets) {
  describeWith(tools, `a function in ${language}`, () => {
    const lifeCycle = async () => {
      const tenant = await server.tenant();
      const answer = async () => {
        expect(await tenant.settled("f", PATIENCE_MS)).toMatchObject({
          language,
          status: "ready",
          buildError: null,
        });
        return (await tenant.api("POST /functions/f/invoke")).body.response_raw;
      };
      const created = await tenant.api("POST /functions", {
        name: "f",
        language,
        code: code("one"),
        env: { GREETING: "Hi" },
      });
      expect(created).toMatchObject({ status: 201 });
      expect([await answer(), await tenant.text("/f")]).toEqual(["Hi one", "Hi one"]);
      await eventually(async () =>
        expect(JSON.stringify((await tenant.api("GET /functions/f/logs")).body.items)).toContain("printed"),
      );

      expect(await tenant.api("PUT /functions/f/code", { code: code("two") })).toMatchObject({ status: 200 });
      expect(await answer()).toBe("Hi two");
      expect(await tenant.api("POST /functions/f/rollback")).toMatchObject({ status: 200 });
      expect([await answer(), (await tenant.settled("f")).code]).toEqual(["Hi one", code("one")]);

      expect(await tenant.api("DELETE /functions/f")).toMatchObject({ status: 200 });
      expect([(await tenant.call("/f")).status, await tenant.stored()]).toEqual([404, []]);
    };
    test("is created, invoked, updated, rolled back and deleted", lifeCycle, PATIENCE_MS);
  });
}

test("a missing interpreter disables its language alone, with the command that installs it", async () => {
  const path = join(scratchDirectory(), "bin");
  mkdirSync(path);
  for (const program of ["node", "sh"]) symlinkSync(Bun.which(program), join(path, program));
  await using bare = await new Server({ PATH: path }).start();
  const tenant = await bare.tenant();

  const refused = await tenant.api("POST /functions", {
    name: "f",
    language: "ruby",
    code: "def handler = 1",
  });
  expect(refused).toMatchObject({ status: 422, body: { error: expect.stringContaining("install") } });
  expect(
    await tenant.api("POST /functions", { name: "f", language: "nodejs", code: "module.exports = () => 1" }),
  ).toMatchObject({ status: 201 });
  const available = (await tenant.api("GET /languages")).body.filter(({ available }) => available);
  expect(available.map(({ name }) => name)).toEqual(["nodejs"]);
});
