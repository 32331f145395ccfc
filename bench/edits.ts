// A one-line edit of a function that imports three dependencies, against the same with none.
import type { Tree } from "#test/files.ts";
import { Server, type Tenant } from "#test/server.ts";
import { type Figure, mediansOf, milliseconds, timed } from "./figures.ts";
import { NODE_PACKAGES, PYTHON_PACKAGES } from "./peers.ts";
import { expectText, REST_MS } from "./starts.ts";

type Project = (answer: string, hasDependencies: boolean) => Tree;

const PROJECTS: Record<string, Project> = {
  nodejs: (answer, hasDependencies) => ({
    ...(hasDependencies && { "package.json": JSON.stringify({ dependencies: NODE_PACKAGES }) }),
    "index.js": [
      ...(hasDependencies ? Object.keys(NODE_PACKAGES).map((name) => `require("${name}");`) : []),
      `module.exports = () => "${answer}";`,
    ].join("\n"),
  }),
  python: (answer, hasDependencies) => ({
    ...(hasDependencies && { "requirements.txt": Object.values(PYTHON_PACKAGES).join("\n") }),
    "main.py": [
      ...(hasDependencies ? Object.keys(PYTHON_PACKAGES).map((name) => `import ${name}`) : []),
      `def main():\n    return "${answer}"\n`,
    ].join("\n"),
  }),
};

async function timeEdit(
  tenant: Tenant,
  runtime: string,
  hasDependencies: boolean,
  answer: string,
): Promise<number> {
  const name = `${runtime}-${hasDependencies}`;
  await Bun.sleep(2 * REST_MS);
  return timed(async () => {
    await tenant.deploy(name, PROJECTS[runtime](answer, hasDependencies), { runtime });
    await expectText(tenant, `/${name}`, answer);
  });
}

export async function* edits(): AsyncGenerator<Figure> {
  await using server = await new Server().start();
  const tenant = await server.tenant();
  for (const runtime of Object.keys(PROJECTS)) {
    await timeEdit(tenant, runtime, false, "first");
    const first = await timeEdit(tenant, runtime, true, "first");
    const [without, withThree] = await mediansOf(
      9,
      [false, true].map((has) => (round) => timeEdit(tenant, runtime, has, `edit ${round}`)),
    );
    yield {
      work: `Edit in ${runtime} with three dependencies, against none`,
      detail: `${milliseconds(withThree)} against ${milliseconds(without)}; the first deploy took ${milliseconds(first)}`,
      value: withThree / without,
      unit: "×",
      goal: { atMost: 10 },
    };
  }
}
