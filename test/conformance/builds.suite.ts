import { describe, expect, test } from "bun:test";
import { lockFiles } from "#backends/local/builds/node-locks.suite.ts";
import type { Stack } from "./stack.ts";

const TYPESCRIPT = `import { readFileSync } from "node:fs";
import { version } from "ms/package.json";
export default (): string => [version, readFileSync(\`\${__dirname}/length\`, "utf8").trim(), process.env.TOKEN].join();`;

export function builds(stack: Stack) {
  stack.simple(
    "built",
    { "package.json": '{"dependencies":{"ms":"^2.0.0"}}', ...lockFiles.yarn, "index.ts": TYPESCRIPT },
    { build_command: 'printf %s "$TOKEN" | wc -c > length', build_env_vars: { TOKEN: "s3cret" } },
  );

  describe("a build", () => {
    test("follows the lock file, compiles TypeScript, and alone sees its variables", async () => {
      expect(await stack.reply("/built")).toEqual([200, "2.0.0,6,"]);
    });
  });
}
