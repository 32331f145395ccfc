import { dirname, join } from "node:path";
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
import { coded, say } from "#support/messages/index.ts";
import type { MountSet } from "#support/mount-set.ts";
import { Problem } from "#support/problem.ts";

interface Php {
  executable: string;
  extensionFolder: string;
  /** The extensions that are loaded from files, in load order. */
  extensions: string[];
  /** The autoloader of Nyholm's PSR-7 classes. */
  psr7: string | false;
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
  "psr7" => stream_resolve_include_path("Nyholm/Psr7/autoload.php"),
]);`;

const STOCK_BUILD = `if [ -f "$SRC_PKG/composer.json" ]; then
  cd "$SRC_PKG"
  composer install --no-interaction
fi
cp -R "$SRC_PKG" "$DEPLOY_PKG"`;

const INSTALL_ADVICE = say("install_it", { command: "apt-get install php-cli php-nyholm-psr7 composer" });

export async function findPhp({ directory, signal }: LanguageContext): Promise<Toolchain> {
  const php: Php = await runTool(["php", "-r", DESCRIBE], signal)
    // PHP prints its start-up warnings first.
    .then((output) => JSON.parse(output.split("\n").at(-1) ?? ""))
    .catch(asUnavailable(say("needs_php"), INSTALL_ADVICE));
  if (!php.psr7) {
    throw new Problem("unavailable", coded("php_needs_psr7", { advice: INSTALL_ADVICE }));
  }
  const libraries = dirname(dirname(dirname(php.psr7)));
  for (const [name, source] of Object.entries(SERVER))
    await Bun.write(join(directory, `${name}.php`), source);
  await Bun.write(join(directory, "php.ini"), settingsFor(php));

  function expose(mounts: MountSet): ExposedInterpreter & { folder: string } {
    const { executable, env } = exposeInterpreter(mounts, "php", php.executable);
    const folder = mounts.expose(directory, "/opt/sless/server");
    const places = {
      SLESS_PHP_LIBRARIES: exposeUnlessSystem(mounts, libraries, "libraries"),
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
  if (!found) return missingToolScript("Composer", "apt-get install composer");
  return forwardingScript("php", exposeUnlessSystem(mounts, found, "composer"));
}
