// What is compiled once for each installation of Go. Only our own code is ever compiled into these folders.
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { runTool } from "#languages/toolchain/interpreter.ts";
import type { LanguageContext } from "#languages/toolchain/toolchain.ts";
import serverSource from "#runtimes/go/server/main.go" with { type: "text" };
import { removeTree } from "#support/files.ts";
import { SYSTEM_PATH } from "#support/mount-set.ts";
import { sha256Hex } from "#support/sha256.ts";
import { IMPLIED_IMPORTS } from "./snippet.ts";

export interface Go {
  executable: string;
  root: string;
  /** The versions of Go and of the C compiler, both of which affect the output. */
  versions: string;
}

/** A plugin loads only into a server that was compiled in the same way. */
export const COMPILER_SETTINGS = {
  CC: "cc",
  CGO_ENABLED: "1",
  GOENV: "off",
  GOFLAGS: "-buildvcs=false -modcacherw -ldflags=-w",
  GOTOOLCHAIN: "local",
};

const USUAL_PACKAGES = [...Object.keys(IMPLIED_IMPORTS), "database/sql", "embed", "runtime/debug"];
const USUAL_PLUGIN = `package main\n${USUAL_PACKAGES.map((path) => `import _ "${path}"\n`).join("")}`;

export class GoCache {
  readonly #folder: string;
  readonly #compiling = new Map<string, Promise<string>>();

  constructor(
    private readonly go: Go,
    private readonly context: LanguageContext,
  ) {
    this.#folder = join(context.cacheDirectory, `go-${digestOf([go, COMPILER_SETTINGS])}`);
  }

  /** The program that loads plugins. */
  server(): Promise<string> {
    return this.#once(serverSource, "exe");
  }

  /** A build cache that holds the usual part of the standard library, as plugins or executables need it. */
  async standardLibrary(mode: "plugin" | "exe" = "plugin"): Promise<string> {
    await (mode === "exe" ? this.server() : this.#once(USUAL_PLUGIN, mode));
    return this.#cacheFor(mode);
  }

  #cacheFor(mode: string): string {
    return join(this.#folder, `${mode}-cache`);
  }

  async #once(source: string, mode: string): Promise<string> {
    const output = join(this.#folder, `${mode}-${digestOf(source)}`);
    if (existsSync(output)) return output;
    return this.#compiling.getOrInsertComputed(output, () =>
      this.#compile(source, mode, output).finally(() => this.#compiling.delete(output)),
    );
  }

  /** Several servers may share Go's cache at once, and it keeps the progress of an interrupted build. */
  async #compile(source: string, mode: string, output: string): Promise<string> {
    await mkdir(this.#folder, { recursive: true });
    const draft = await mkdtemp(`${output}.draft-`);
    try {
      await writeFile(join(draft, "main.go"), source);
      const variables = Object.entries({
        ...COMPILER_SETTINGS,
        PATH: SYSTEM_PATH,
        GOCACHE: this.#cacheFor(mode),
        GOPATH: join(draft, "go"),
        GOROOT: this.go.root,
        GOTMPDIR: draft,
        GOWORK: "off",
      }).map(([name, value]) => `${name}=${value}`);
      const build = ["build", "-C", draft, `-buildmode=${mode}`, "-o", "output", "main.go"];
      await runTool(["env", "-i", ...variables, this.go.executable, ...build], this.context.signal);
      await rename(join(draft, "output"), output);
      return output;
    } finally {
      await removeTree(draft);
    }
  }
}

function digestOf(value: unknown): string {
  return sha256Hex(JSON.stringify(value)).slice(0, 16);
}
