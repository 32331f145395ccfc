import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  asUnavailable,
  type ExposedInterpreter,
  exposeInterpreter,
  exposeUnlessSystem,
  forwardingScript,
  missingToolScript,
  runTool,
} from "#languages/toolchain/interpreter.ts";
import { networkVariables } from "#languages/toolchain/network-settings.ts";
import type { LanguageContext, Toolchain, Tools } from "#languages/toolchain/toolchain.ts";
import connection from "#runtimes/php/server/Connection.php" with { type: "text" };
import handler from "#runtimes/php/server/Handler.php" with { type: "text" };
import logger from "#runtimes/php/server/Logger.php" with { type: "text" };
import main from "#runtimes/php/server/main.php" with { type: "text" };
import { isInside } from "#support/files.ts";
import { installCommand } from "#support/install-command.ts";
import { coded, say } from "#support/messages/index.ts";
import type { MountSet } from "#support/mount-set.ts";
import { Problem } from "#support/problem.ts";
import { copyComposersPsr7, PSR7_AUTOLOADER } from "./psr7.ts";

interface Php {
  executable: string;
  extensionFolder: string;
  /** The extensions that are loaded from files, in load order. */
  extensions: string[];
  /** The folders of its include_path that exist. */
  libraries: string[];
}

const SERVER = { main, Connection: connection, Handler: handler, Logger: logger };

const DESCRIBE = `
function refuse($reason) { fwrite(STDERR, $reason); exit(1); }
if (PHP_VERSION_ID < 80100) refuse("this is " . PHP_VERSION);
if (!extension_loaded("pcntl")) refuse("this one lacks the pcntl extension");
$folder = ini_get("extension_dir");
$names = array_diff(array_map("strtolower", get_loaded_extensions()), array_map("strtolower", get_loaded_extensions(true)));
echo "\\n", json_encode([
  "executable" => PHP_BINARY,
  "extensionFolder" => $folder,
  "extensions" => array_values(array_filter($names, fn ($name) => is_file("$folder/$name.so"))),
  "libraries" => array_values(array_filter(explode(":", get_include_path()), fn ($it) => str_starts_with($it, "/") && is_dir($it))),
]);`;

const STOCK_BUILD = `if [ -f "$SRC_PKG/composer.json" ]; then
  cd "$SRC_PKG"
  composer install --no-interaction
fi
cp -R "$SRC_PKG" "$DEPLOY_PKG"`;

const INSTALL_ADVICE = say("install_it", { command: installCommand("php") });

export async function findPhp({ directory, signal }: LanguageContext): Promise<Toolchain> {
  const php: Php = await runTool(["php", "-r", DESCRIBE], signal)
    // PHP prints its start-up warnings first.
    .then((output) => JSON.parse(output.split("\n").at(-1) ?? ""))
    .catch(asUnavailable(say("needs_php"), INSTALL_ADVICE));
  const libraries = await librariesOf(php, directory);
  for (const [name, source] of Object.entries(SERVER))
    await Bun.write(join(directory, `${name}.php`), source);
  await Bun.write(join(directory, "php.ini"), settingsFor(php));

  function expose(mounts: MountSet): ExposedInterpreter & { folder: string } {
    const { executable, env } = exposeInterpreter(mounts, "php", php.executable);
    const folder = mounts.expose(directory, "/opt/sless/server");
    const places = {
      SLESS_PHP_LIBRARIES: libraries
        .map((folder, index) => exposeUnlessSystem(mounts, folder, `php-${index}`))
        .join(":"),
      SLESS_PHP_EXTENSIONS:
        php.extensions.length > 0 ? exposeUnlessSystem(mounts, php.extensionFolder, "extensions") : "",
    };
    return { executable, folder, env: { ...env, ...places, PHPRC: folder, PHP_INI_SCAN_DIR: "" } };
  }

  function tools(mounts: MountSet): Tools {
    const { executable, env } = expose(mounts);
    return {
      scripts: { php: forwardingScript(executable), composer: composerScript(mounts) },
      env: { ...env, COMPOSER_ALLOW_SUPERUSER: "1" },
    };
  }

  return {
    tools,

    async server(mounts) {
      const { executable, folder, env } = expose(mounts);
      return { command: [executable, join(folder, "main.php")], env };
    },

    async builder(mounts) {
      const { scripts, env } = tools(mounts);
      return {
        scripts: { build: STOCK_BUILD, ...scripts },
        env: { ...env, ...networkVariables(mounts, {}) },
      };
    },
  };
}

/** The folder with the PSR-7 classes, and the system's own, on which its Composer may depend. */
async function librariesOf({ libraries }: Php, directory: string): Promise<string[]> {
  const packaged = libraries.find((folder) => existsSync(join(folder, PSR7_AUTOLOADER)));
  const psr7 = packaged ?? join(directory, "libraries");
  if (!packaged && !(await copyComposersPsr7(psr7)))
    throw new Problem("unavailable", coded("php_needs_psr7", { advice: INSTALL_ADVICE }));
  return [...new Set([psr7, ...libraries.filter((folder) => isInside(folder, "/usr"))])];
}

/** The machine's extensions, and none of its other settings: Fission's image has no php.ini. */
function settingsFor({ extensions }: Php): string {
  return [
    "display_errors=stderr",
    `include_path=".:\${SLESS_PHP_LIBRARIES}"`,
    `extension_dir="\${SLESS_PHP_EXTENSIONS}"`,
    ...extensions.map((name) => `extension=${name}`),
  ].join("\n");
}

function composerScript(mounts: MountSet): string {
  const found = Bun.which("composer", { PATH: process.env.PATH });
  if (!found) return missingToolScript("Composer", installCommand("composer"));
  return forwardingScript("php", exposeUnlessSystem(mounts, found, "composer"));
}
