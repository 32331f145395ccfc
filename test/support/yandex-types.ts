import { expect } from "bun:test";
import { join } from "node:path";
import { repositoryRoot, scratchDirectory } from "./files.ts";

const types = join(repositoryRoot, "node_modules/@yandex-cloud/function-types/dist/src");

/** Has the compiler hold events, and a Node context, to Yandex Cloud's published types. */
export async function expectYandexTypes(events: object[], context?: object) {
  const folder = scratchDirectory({
    "check.ts": `import type { Http } from "${types}/http"; import type Context from "${types}/context";
      const event = <Event extends Http.Event>(it: Event) => it;
      const context = <Fields extends Omit<Context, "getPayload" | "getRemainingTimeInMillis">>(it: Fields) => it;
      ${events.map((each) => `event(${JSON.stringify(each)});`).join("\n")}
      ${context ? `context(${JSON.stringify(context)});` : ""}`,
  });
  const tsc = join(repositoryRoot, "node_modules/.bin/tsc");
  const { stdout, exitCode } = await Bun.$`${tsc} --noEmit --strict --lib es5 check.ts`
    .cwd(folder)
    .nothrow()
    .quiet();
  expect([stdout.toString(), exitCode]).toEqual(["", 0]);
}
