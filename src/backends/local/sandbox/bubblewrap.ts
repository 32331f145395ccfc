import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { MB } from "#support/bodies.ts";
import { isInside } from "#support/files.ts";
import { type Mount, MountSet, SYSTEM_PATH } from "#support/mount-set.ts";
import { Child } from "./child.ts";
import { Tail } from "./output.ts";
import { noSandbox } from "./plain.ts";
import type { Launch, Sandbox } from "./sandbox.ts";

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
    const advice = process.platform === "linux" ? "apt-get install bubblewrap" : "it needs Linux";
    return noSandbox(`bubblewrap is not installed (${advice})`);
  }
  const help = await Bun.spawn([program, "--help"], { stderr: "ignore" }).stdout.text();
  const sandbox = new Bubblewrap(program, help, hidden);
  const output = new Tail(500);
  const exit = await sandbox.spawn({
    command: ["true"],
    mounts: new MountSet(true),
    cwd: "/",
    env: { PATH: SYSTEM_PATH },
    onLine: (_, line) => output.add(line),
  }).exited;
  if (exit.succeeded) return sandbox;
  return noSandbox(`bubblewrap cannot run here: ${output.toString().trim() || exit.description}`);
}

class Bubblewrap implements Sandbox {
  readonly status = { active: true } as const;
  readonly #hidden: string[];
  readonly #common: string[];

  constructor(program: string, help: string, hidden: string[]) {
    this.#hidden = [...new Set(hidden.filter(existsSync).map((folder) => realpathSync(folder)))];
    this.#common = [
      program,
      ...ISOLATION,
      ...(help.includes("--disable-userns") ? ["--disable-userns"] : []),
      ...SYSTEM_FOLDERS.filter(existsSync).flatMap((folder) => this.#systemFolder(folder)),
      ...SYSTEM_SETTINGS.flatMap((path) => ["--ro-bind-try", path, path]),
      ...["--proc", "/proc", "--dev", "/dev"],
      ...Object.entries(SCRATCH_BYTES).flatMap(([folder, bytes]) => [
        ...(help.includes("--size") ? ["--size", String(bytes)] : []),
        ...["--tmpfs", folder],
      ]),
    ];
  }

  spawn({ command, mounts, cwd, env, onLine, leavesNothingRunning }: Launch): Child {
    // The kernel reports the exit of a PID namespace's init only after all its other processes have ended.
    const first = leavesNothingRunning ? ["--as-pid-1", "--", "/bin/sh", "-c", '"$@"; exit', "sh"] : ["--"];
    const args = [
      ...this.#common,
      ...mounts.entries.flatMap((mount) => this.#bind(mount)),
      ...["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", cwd],
      ...Object.entries(env).flatMap(([name, value]) => ["--setenv", name, value]),
    ];
    return new Child([...args, ...first, ...command], { onLine });
  }

  commandPidOf(child: Child): number {
    const init = childOf(child.pid);
    return childOf(init);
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

function childOf(parent: number): number {
  const listing = `/proc/${parent}/task/${parent}/children`;
  if (existsSync(listing)) return Number.parseInt(readFileSync(listing, "utf8"), 10);
  // Not every kernel has the `children` file.
  return Number(readdirSync("/proc").find((entry) => parentOf(entry) === parent));
}

function parentOf(pid: string): number | undefined {
  try {
    return Number(/^PPid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
  } catch {
    return undefined;
  }
}
