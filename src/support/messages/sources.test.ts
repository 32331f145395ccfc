// Compares the catalogue with the source code that should use it.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { buildScriptSource } from "#runtimes/nodejs/build/source.ts";
import { areas, english } from "./catalogue.ts";
import { literalsOf } from "./template.ts";

const ROOT = join(import.meta.dir, "../../..");

/** Only an administrator, the CLI, a provider or kubectl reads what these say. */
const NOT_FOR_TENANTS = [
  "src/{cli,providers,terraform-plugin,app}/**",
  "src/api/{objects/kubernetes-routes.ts,deploy/client.ts,console/metrics/*}",
  "src/auth/jwks-verifier.ts",
  "src/backends/fission/{cluster/installation,cluster/public-router,images}.ts",
  "src/backends/local/archive-folder.ts",
  "src/backends/local/sandbox/{protections.ts,cpu/*,network/*}",
  "src/code-review/prompt.ts",
  "src/functions/uploads/keys.ts",
  "src/history/{postgres,postgres-connection,sqlite/database}.ts",
  "src/store/kubernetes/{connection,credentials,exec-plugin,kubeconfig,kubeconfig-file}.ts",
  "src/store/{kubernetes/store,sqlite/change-feed,sqlite/store}.ts",
  "src/support/sqlite.ts",
  "src/tenants/{administration.ts,quota.ts,adoption/*,provisioning/settings.ts}",
].map((pattern) => new Bun.Glob(pattern));

async function sourcesIn(pattern: string): Promise<{ path: string; text: string }[]> {
  const paths = (await Array.fromAsync(new Bun.Glob(pattern).scan(ROOT))).filter(
    (path) => !/\.(test|suite)\.ts$|^src\/support\/messages\/areas\/|__pycache__/.test(path),
  );
  return Promise.all(paths.map(async (path) => ({ path, text: await Bun.file(join(ROOT, path)).text() })));
}

const COMMENT_OR_STRING =
  /\/\/.*|\/\*[\s\S]*?\*\/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\[\s\S]|[^`\\])*`/g;
const SENTENCE = /^[A-Z_].* [a-z].*\.$/;
const REASON = /^([\w.]+: )?(must|cannot|is not|is required|is past) /;
/** Before a text that describes the API, goes to the server's log, or is an internal error. */
const NOT_A_MESSAGE =
  /(describe\(|description:|_DESCRIPTION =|\blog\.\w+\([^;]*|(Type)?Error\(|\.(end|includes)\(|json\([^;"]*,)\s*$/;
/** After the summary of a route. */
const ROUTE_HANDLER = /^,\s*(async )?\((c\b[^)]*)?\) =>/;

/** The strings in this code that read as a message to a user. */
function messagesIn(code: string): string[] {
  return Array.from(code.matchAll(COMMENT_OR_STRING))
    .filter(({ 0: token, index }) => {
      const end = index + token.length;
      return isMessage(token, code.slice(Math.max(0, index - 200), index), code.slice(end, end + 60));
    })
    .map(([token]) => token);
}

function isMessage(token: string, before: string, after: string): boolean {
  if (token.startsWith("/")) return false;
  const words = token.slice(1, -1).replace(/\$\{[^}]*\}/g, "_");
  if (/new Problem\([^,]*,\s*$/.test(before)) return /[a-z] [a-z]/i.test(words);
  if (NOT_A_MESSAGE.test(before) || ROUTE_HANDLER.test(after)) return false;
  return SENTENCE.test(words) || REASON.test(words);
}

test.each([
  'throw new Problem("conflict", "no way to do that");',
  "const cause = `The queue $" + "{name} is gone.`;",
  'z.string().min(1, "must not be empty");',
])("a message in the code is found: %s", (code) => {
  expect(messagesIn(code)).toHaveLength(1);
});

test("whatever a tenant can meet comes from the catalogue (see docs/development/extending.md)", async () => {
  const strays = (await sourcesIn("src/**/*.ts"))
    .filter(({ path }) => !NOT_FOR_TENANTS.some((glob) => glob.match(path)))
    .flatMap(({ path, text }) => messagesIn(text).map((message) => `${path}: ${message}`));
  expect(strays).toEqual([]);
});

// The runtimes are in several languages and are stored with a function's code, so they cannot use the catalogue.
test("the runtimes say what the catalogue has for them", async () => {
  const wordsOf = (text: string): string =>
    text
      .replace(/\\n|\bf(?=["'])/g, " ")
      .match(/[A-Za-z]+/g)
      ?.join(" ") ?? "";
  const code = wordsOf((await sourcesIn("runtimes/**/*")).map(({ text }) => text).join("\n"));
  const missing = Object.entries(areas)
    .flatMap(([name, area]) => (name.startsWith("runtime") ? Object.values(area) : []))
    .flatMap((table) => Object.values<string>(table))
    .flatMap(literalsOf)
    .flatMap((literal) => literal.split(": "))
    .filter((literal) => !code.includes(wordsOf(literal)));
  expect(missing).toEqual([]);
});

test("the catalogue is not in the build script, which is stored with each function's code", () => {
  expect(buildScriptSource().includes(english.no_such_api_route)).toBe(false);
});
