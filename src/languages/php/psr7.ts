// Nyholm's PSR-7 classes, where the system has no package of them and Composer has installed them globally.

import { existsSync } from "node:fs";
import { cp } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";

/** Each package's folder in the layout that PSR-4 gives its namespace. */
const PACKAGES = {
  "nyholm/psr7": "Nyholm/Psr7",
  "psr/http-message": "Psr/Http/Message",
  "psr/http-factory": "Psr/Http/Message",
};

export const PSR7_AUTOLOADER = "Nyholm/Psr7/autoload.php";

/** Composer's own autoloader would bring every other global package into each function. */
const AUTOLOADER = `<?php
spl_autoload_register(static function (string $class): void {
    $file = dirname(__DIR__, 2) . '/' . strtr($class, '\\\\', '/') . '.php';
    if (is_file($file)) {
        require $file;
    }
});
`;

/** Makes a folder for the include_path. Returns false if Composer has no such packages. */
export async function copyComposersPsr7(folder: string): Promise<boolean> {
  const sourceIn = (home: string, name: string): string => join(home, "vendor", name, "src");
  const home = composerHomes().find((home) =>
    Object.keys(PACKAGES).every((name) => existsSync(sourceIn(home, name))),
  );
  if (!home) return false;
  for (const [name, path] of Object.entries(PACKAGES))
    await cp(sourceIn(home, name), join(folder, path), { recursive: true, dereference: true });
  await Bun.write(join(folder, PSR7_AUTOLOADER), AUTOLOADER);
  return true;
}

function composerHomes(): string[] {
  const { COMPOSER_HOME, HOME = homedir(), XDG_CONFIG_HOME = join(HOME, ".config") } = process.env;
  return COMPOSER_HOME ? [COMPOSER_HOME] : [join(XDG_CONFIG_HOME, "composer"), join(HOME, ".composer")];
}
