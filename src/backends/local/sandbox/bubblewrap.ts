import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { MB } from "#support/bodies.ts";
import { isInside } from "#support/files.ts";
import { installCommand } from "#support/install-command.ts";
import type { Mount } from "#support/mount-set.ts";
import { withoutCapabilities } from "./capabilities.ts";
import { Child } from "./child.ts";
import { noSandbox } from "./plain.ts";
import { failureOf, type Launch, type Sandbox } from "./sandbox.ts";

const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"];

/** The files needed for dynamic linking, DNS, TLS certificates and the time zone. */
const SYSTEM_SETTINGS = [
  ...["alternatives", "ld.so.cache", "localtime", "mime.types"],
  ...["hosts", "nsswitch.conf", "protocols", "resolv.conf", "services"],
  ...["ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates/extracted", "crypto-policies"],
  ...["pki/tls/certs", "pki/tls/cert.pem", "pki/ca-trust/extracted"],
].map((name) => join("/etc", name));

const ISOLATION = [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
  ...["--cap-drop", "ALL", "--new-session", "--die-with-parent", "--hostname", "sless"],
];

const SCRATCH_BYTES = { "/tmp": 64 * MB, "/dev/shm": 16 * MB };

/** Uses bubblewrap if it works here, and otherwise plain processes. Bubblewrap hides the `hidden` folders. */
export async function openSandbox(hidden: string[]): Promise<Sandbox> {
  const program = Bun.which("bwrap", { PATH: process.env.PATH });
  if (!program) {
    const advice = process.platform === "linux" ? installCommand("bubblewrap") : "it needs Linux";
    return noSandbox(`bubblewrap is not installed (${advice})`);
  }
  const help = await Bun.spawn(withoutCapabilities([program, "--help"]), { stderr: "ignore" }).stdout.text();
  const sandbox = new Bubblewrap(program, help, hidden);
  const failure = await failureOf((launch) => sandbox.spawn(launch));
  return failure === undefined ? sandbox : noSandbox(`bubblewrap cannot run here: ${failure}`);
}

class Bubblewrap implements Sandbox {
  readonly status = { active: true } as const;
  readonly #hidden: string[];
  readonly #common: string[];
  readonly #canSize: boolean;

  constructor(program: string, help: string, hidden: string[]) {
    this.#hidden = [...new Set(hidden.filter(existsSync).map((folder) => realpathSync(folder)))];
    this.#canSize = help.includes("--size");
    this.#common = [
      program,
      ...ISOLATION,
      // A launcher may have mapped the user to root.
      ...["--uid", String(process.getuid?.()), "--gid", String(process.getgid?.())],
      ...(help.includes("--disable-userns") ? ["--disable-userns"] : []),
      ...SYSTEM_FOLDERS.filter(existsSync).flatMap((folder) => this.#systemFolder(folder)),
      ...SYSTEM_SETTINGS.flatMap((path) => ["--ro-bind-try", path, path]),
      ...["--proc", "/proc", "--dev", "/dev"],
    ];
  }

  spawn({
    command,
    mounts,
    cwd,
    env,
    onLine,
    leavesNothingRunning,
    scratchBytes,
    launcher = [],
  }: Launch): Child {
    // The kernel reports the exit of a PID namespace's init only after all its other processes have ended.
    const first = leavesNothingRunning ? ["--as-pid-1", "--", "/bin/sh", "-c", '"$@"; exit', "sh"] : ["--"];
    const args = [
      ...this.#common,
      ...Object.entries({ ...SCRATCH_BYTES, ...(scratchBytes && { "/tmp": scratchBytes }) }).flatMap(
        ([folder, bytes]) => [...(this.#canSize ? ["--size", String(bytes)] : []), ...["--tmpfs", folder]],
      ),
      ...mounts.entries.flatMap((mount) => this.#bind(mount)),
      ...["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", cwd],
      ...Object.entries(env).flatMap(([name, value]) => ["--setenv", name, value]),
    ];
    return new Child([...launcher, ...args, ...first, ...command], { onLine });
  }

  commandPidOf(child: Child): number {
    return commandBelow(child.pid) ?? Number.NaN;
  }

  #systemFolder(folder: string): string[] {
    if (lstatSync(folder).isSymbolicLink()) return ["--symlink", readlinkSync(folder), folder];
    return this.#bind({ source: folder, target: folder, writable: false });
  }

  /** Binds a path, and mounts an empty tmpfs over each hidden folder inside it. */
  #bind({ source, target, writable }: Mount): string[] {
    const real = realpathSync(source);
    const inside = this.#hidden.filter((folder) => isInside(folder, real));
    const covers = inside
      .filter((folder) => !inside.some((other) => isInside(folder, other)))
      .map((folder) => join(target, relative(real, folder)));
    return [
      ...[writable ? "--bind" : "--ro-bind", real, target],
      ...covers.flatMap((cover) => ["--tmpfs", cover, "--remount-ro", cover]),
    ];
  }
}

/** The command is the second process of its PID namespace. That of a launcher's namespace has ended by now. */
function commandBelow(parent: number): number | undefined {
  for (const pid of childrenOf(parent).reverse()) {
    const found = /^NSpid:.*\d\s+2$/m.test(readProc(`${pid}/status`)) ? pid : commandBelow(pid);
    if (found) return found;
  }
  return undefined;
}

function childrenOf(parent: number): number[] {
  const listing = `${parent}/task/${parent}/children`;
  if (existsSync(`/proc/${listing}`)) return (readProc(listing).match(/\d+/g) ?? []).map(Number);
  // Not every kernel has the `children` file.
  const isChild = (pid: number): boolean => readProc(`${pid}/status`).includes(`\nPPid:\t${parent}\n`);
  return readdirSync("/proc").map(Number).filter(isChild);
}

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}
