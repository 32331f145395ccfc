import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { LanguageName } from "#languages/language.ts";
import type { Toolchain } from "#languages/toolchain/toolchain.ts";
import { MB } from "#support/bodies.ts";
import { launcherFor } from "./launcher.ts";

/** Room for the copy of the code in which a server runs, and for what it writes. */
const SCRATCH_BYTES = 256 * MB;

/** A language's toolchain for code with a `start_command`, whose runtime is the launcher. */
export function toolchainForServers(
  language: LanguageName,
  toolchain: Toolchain,
  directory: string,
): Toolchain {
  let written: Promise<void> | undefined;

  async function write(scripts: Record<string, string>): Promise<void> {
    await mkdir(join(directory, "bin"), { recursive: true });
    await writeFile(join(directory, "launch.sh"), launcherFor(language));
    for (const [name, script] of Object.entries(scripts))
      await writeFile(join(directory, "bin", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }

  return {
    tools: toolchain.tools,
    builder: (mounts) => toolchain.builder(mounts, { isServer: true }),
    async server(mounts) {
      const { scripts, env } = toolchain.tools(mounts);
      written ??= write(scripts).catch((error) => {
        written = undefined;
        throw error;
      });
      await written;
      const folder = mounts.expose(directory, "/opt/sless/launcher");
      return {
        command: ["/bin/sh", join(folder, "launch.sh"), "local"],
        env: { ...env, PATH: `${folder}/bin:${env.PATH}` },
        isLauncher: true,
        scratchBytes: SCRATCH_BYTES,
      };
    },
  };
}
