// Runs the commands of the manual's cluster pages as an administrator would, so that they cannot go wrong unnoticed.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { slessExecutable } from "#app/assets.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";
import { clusterPages, commandsUnder } from "../../manual/administration-commands.ts";
import { KUBECONFIG } from "../harness/layout.ts";

export class Manual {
  readonly #folder = scratchDirectory();

  constructor() {
    symlinkSync(join(repositoryRoot, "deploy"), join(this.#folder, "deploy"));
    mkdirSync(join(this.#folder, "bin"));
    symlinkSync(slessExecutable, join(this.#folder, "bin", "sless"));
  }

  /** Runs the first block of commands under that heading. */
  async follow(heading: keyof typeof clusterPages, { values = {}, variables = {} }) {
    const commands = commandsUnder(clusterPages[heading], heading);
    await Bun.write(join(this.#folder, "values.yaml"), Bun.YAML.stringify(values));
    const PATH = `${join(this.#folder, "bin")}:${process.env.PATH}`;
    const { exitCode, stdout, stderr } = await Bun.$`bash -eux -c ${commands}`
      .cwd(this.#folder)
      .env({ PATH, HOME: this.#folder, KUBECONFIG, ...variables })
      .nothrow()
      .quiet();
    if (exitCode !== 0) throw new Error(`"${heading}" ended with ${exitCode}:\n${stdout}${stderr}`);
  }
}
