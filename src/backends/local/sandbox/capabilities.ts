import { existsSync, readFileSync } from "node:fs";

const STATUS = "/proc/self/status";
const hasAmbient = existsSync(STATUS) && /^CapAmb:\s*0*[1-9a-f]/m.test(readFileSync(STATUS, "utf8"));
const setpriv = hasAmbient && Bun.which("setpriv");

/**
 * systemd lets a server listen on port 80 with an ambient capability, which every child would inherit.
 * A function must not have it, and bubblewrap refuses to run with it.
 */
export function withoutCapabilities(command: string[]): string[] {
  return setpriv ? [setpriv, "--ambient-caps=-all", "--inh-caps=-all", "--", ...command] : command;
}
