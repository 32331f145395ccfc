import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

// Lets a test see when this module is loaded.
if (process.env.KIT_LOAD_MARKER) writeFileSync(process.env.KIT_LOAD_MARKER, "");

/** The fixture provider's "API": a directory of JSON files. */
export class Shelf {
  constructor(
    readonly directory: string,
    readonly token: string | null = null,
  ) {}

  read<T = Record<string, unknown>>(name: string): T | undefined {
    const path = join(this.directory, name);
    return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
  }

  write(name: string, note: object): void {
    mkdirSync(this.directory, { recursive: true });
    writeFileSync(join(this.directory, name), JSON.stringify(note));
  }

  remove(name: string): void {
    rmSync(join(this.directory, name), { force: true });
  }
}
