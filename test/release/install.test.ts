import { beforeAll, expect, test } from "bun:test";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { hostPlatform, VERSION } from "#app/assets.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";
import { Server } from "#test/server.ts";
import { Terraform } from "#test/terraform.ts";
import { describeWith } from "#test/tools.ts";
import { buildStandalone } from "../../scripts/executables.ts";

const pythonService = (version: string) => `
terraform {
  required_providers {
    sless = { source = "terraform.local/sless/sless", version = "${version}" }
  }
}
resource "sless_service" "hello" {
  name       = "hello"
  runtime    = "python3.11"
  source_dir = "code"
}
output "url" { value = sless_service.hello.url }
`;

/** Hides the checkout, and with it Bun, and makes the installation read-only even for root. */
const CONFINE = 'mount -t tmpfs none "$1" && mount --bind -o ro "$2" "$2" && shift 2 && exec "$@"';

class Installed extends Server {
  constructor(folder: string, command: string) {
    // Bun would obey these, and they are the user's own.
    const project = scratchDirectory({
      ".env": "SLESS_LOG_LEVEL=nonsense",
      "bunfig.toml": 'preload = ["./no.js"]',
    });
    const confined = [
      "unshare",
      "--map-root-user",
      "--mount",
      "sh",
      "-c",
      CONFINE,
      "-",
      repositoryRoot,
      folder,
    ];
    super({ SLESS_TEST_EXECUTABLE: command }, scratchDirectory(), ["env", "--chdir", project, ...confined]);
  }
}

async function answerAfterApply(server: Server, terraform: Terraform) {
  Object.assign(terraform.environment, server.variables);
  await terraform.succeed("init");
  await terraform.apply();
  return (await fetch(terraform.output("url"))).text();
}

const exampleOf = ({ greeting }: Server) => greeting.match(/^ {2}cd '?(.+?)'?$/m)[1];

async function expectToWork(server: Server, version: string) {
  const page = await (await fetch(`${server.url}/console/`)).text();
  const script = await fetch(new URL(page.match(/<script[^>]* src="(.+?)"/)[1], `${server.url}/console/`));
  expect([script.status, script.headers.get("content-type")]).toEqual([
    200,
    expect.stringContaining("javascript"),
  ]);

  expect(exampleOf(server)).toStartWith(server.dataDirectory);
  const node = new Terraform("terraform");
  cpSync(exampleOf(server), node.directory, { recursive: true });
  expect(await answerAfterApply(server, node)).toContain("Hello");
  expect(readFileSync(join(node.directory, ".terraform.lock.hcl"), "utf8")).toContain(`= "${version}"`);

  const python = new Terraform("terraform");
  python.write({
    // So many files go to the code thread.
    ...Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`code/data/${index}.txt`, `${index}`])),
    "main.tf": pythonService(version),
    "code/handler.py": 'def handle(event):\n    return "from " + "Python"\n',
  });
  expect(await answerAfterApply(server, python)).toContain("from Python");
}

/** Without the checkout's own programs, such as Bun. */
const USER_PATH = process.env.PATH.replaceAll(/[^:]*node_modules[^:]*:/g, "");

async function npm(folder: string, ...args: string[]) {
  const { exitCode, stdout, stderr } = await $`npm ${args} --prefer-offline --no-audit --no-fund`
    .cwd(folder)
    .env({ ...process.env, PATH: USER_PATH })
    .nothrow()
    .quiet();
  expect(exitCode, `${stdout}${stderr}`).toBe(0);
  return stdout.toString();
}

/** The files as they are now, committed or not, in a repository of their own. */
async function repositoryCopy() {
  const folder = scratchDirectory();
  for (const name of readdirSync(repositoryRoot)) {
    if (![".git", "node_modules", "dist"].includes(name))
      cpSync(join(repositoryRoot, name), join(folder, name), { recursive: true });
  }
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  await $`git init --quiet && git add . && git ${author} commit --quiet --message Test`.cwd(folder);
  return folder;
}

async function refusalOf(command: string) {
  const { exitCode, stderr } = await $`${command} --version`.nothrow().quiet();
  expect(exitCode).toBe(1);
  return stderr.toString();
}

describeWith(["terraform", "python3", "unshare"], "sless outside the checkout", () => {
  const packed = scratchDirectory();
  const tarball = join(packed, `sless-${VERSION}.tgz`);
  beforeAll(() => npm(repositoryRoot, "pack", "--pack-destination", packed), 180_000);

  test("the tarball, installed globally and without scripts", async () => {
    const prefix = scratchDirectory();
    await npm(prefix, "install", "--global", "--prefix", prefix, "--ignore-scripts", tarball);
    await using server = await new Installed(prefix, join(prefix, "bin/sless")).start();
    await expectToWork(server, VERSION);

    const installed = join(prefix, "lib/node_modules/sless");
    rmSync(join(installed, "node_modules/@oven"), { recursive: true });
    expect(await refusalOf(join(prefix, "bin/sless"))).toMatch(/Bun.* is missing.*--ignore-scripts/);
    rmSync(join(installed, "dist"), { recursive: true });
    expect(await refusalOf(join(prefix, "bin/sless"))).toMatch(/was not built.*--ignore-scripts/);
  });

  test("a git URL, installed in a project", async () => {
    const project = scratchDirectory({ "package.json": "{}" });
    await npm(project, "install", `git+file://${await repositoryCopy()}`);
    await using server = await new Installed(project, join(project, "node_modules/.bin/sless")).start();
    await expectToWork(server, VERSION);
  });

  test("a fresh clone, with the README's npm start, and its own sless command", async () => {
    const clone = scratchDirectory();
    await $`git clone --quiet ${await repositoryCopy()} ${clone}`;
    // `Server` appends `sless up` and its flags. The shell drops those two words, and gives npm the flags.
    const npmStart = ["env", "--chdir", clone, "sh", "-c", 'shift && exec npm start -- "$@"'];
    const environment = {
      PATH: USER_PATH,
      SLESS_TEST_EXECUTABLE: "sless",
      npm_config_prefer_offline: "true",
    };
    await using server = new Server(environment, scratchDirectory(), npmStart);
    await server.start();

    const app = scratchDirectory({ "hello/index.js": 'module.exports = () => "Hello!";' });
    const url = await $`${clone}/bin/sless deploy ${app}/hello`
      .env({ ...process.env, ...server.variables, PATH: USER_PATH })
      .text();
    expect(await (await fetch(url.trim())).text()).toBe("Hello!");
    expect(await $`git status --porcelain`.cwd(clone).text()).toBe("");
    expect(await server.stop("SIGINT")).toBe(0);
    await expect(fetch(server.url)).rejects.toThrow();
  }, 360_000);

  test("the standalone executable, which has its release's version and keeps an edited example", async () => {
    const [outdir, version] = [scratchDirectory(), "3.2.1-rc.1"];
    await buildStandalone({ platform: hostPlatform, version, outdir });
    await using server = await new Installed(outdir, join(outdir, "sless")).start();
    await expectToWork(server, version);

    const code = join(exampleOf(server), "code/index.js");
    writeFileSync(code, "// Mine");
    await server.stop();
    await server.start();
    expect(readFileSync(code, "utf8")).toBe("// Mine");
  });
});
