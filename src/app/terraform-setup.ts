import {
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { replaceFile } from "#support/durable-file.ts";
import { Problem } from "#support/problem.ts";
import { hclString, shellWord } from "#support/quoting.ts";
import {
  hostPlatform,
  isCheckout,
  providerBundle,
  providerExecutable,
  providerNames,
  VERSION,
} from "./assets.ts";
import { compileExecutable } from "./compile.ts";
import type { DataDirectory } from "./data-directory.ts";

const SOURCE = "terraform.local/sless";

/** Writes the `env` file, after sourcing which `terraform init` finds our providers offline. */
export function setUpTerraform(
  directory: DataDirectory,
  { endpoint, token }: { endpoint: string; token: string },
): void {
  const mirror = directory.file("providers");
  for (const name of providerNames) addToMirror(mirror, name);
  replaceFile(directory.file("terraformrc"), cliConfiguration(mirror));

  const variables = {
    SLESS_ENDPOINT: endpoint,
    SLESS_API_TOKEN: token,
    FISSION_ENDPOINT: endpoint,
    FISSION_TOKEN: token,
    TF_CLI_CONFIG_FILE: directory.file("terraformrc"),
  };
  const lines = Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}\n`);
  replaceFile(directory.file("env"), lines.join(""));
}

interface Origin {
  path: string;
  make(from: string, to: string): void;
}

function originOf(name: string): Origin {
  if (isCheckout) return { path: providerExecutable(name), make: linkOrCopy };
  // Under a provider's file name, this executable is that provider.
  if (Bun.isStandaloneExecutable) return { path: process.execPath, make: copy };
  return { path: providerBundle(name), make: compileExecutable };
}

function copy(from: string, to: string): void {
  copyFileSync(from, to, constants.COPYFILE_FICLONE);
}

/** A build replaces its executables and never writes to them, so a hard link is as good as a copy. */
function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    copy(from, to);
  }
}

/** A file of its own, so that working directories which link to it outlive this installation. Earlier versions stay. */
function addToMirror(mirror: string, name: string): void {
  const origin = originOf(name);
  const original = statSync(origin.path, { throwIfNoEntry: false });
  if (!original) {
    const remedy = isCheckout ? "Run `npm run build`." : "Install sless again.";
    throw new Problem("not_found", `${origin.path} is missing. ${remedy}`);
  }

  const folder = join(mirror, SOURCE, name, VERSION, hostPlatform);
  const target = join(folder, `terraform-provider-${name}_v${VERSION}`);
  const present = statSync(target, { throwIfNoEntry: false });
  if (present && Math.abs(present.mtimeMs - original.mtimeMs) < 2) return;

  mkdirSync(folder, { recursive: true });
  // Drafted outside the folder, since Terraform checksums all that is in it.
  const draft = join(mirror, ".draft");
  rmSync(draft, { force: true });
  origin.make(origin.path, draft);
  utimesSync(draft, original.atime, original.mtime);
  renameSync(draft, target);
}

function cliConfiguration(mirror: string): string {
  const ours = `[${hclString(`${SOURCE}/*`)}]`;
  // Naming any installation method turns off Terraform's own look in this folder.
  const usual = join(homedir(), ".terraform.d", "plugins");
  const methods = [
    `filesystem_mirror {\n    path    = ${hclString(mirror)}\n    include = ${ours}\n  }`,
    ...(existsSync(usual)
      ? [`filesystem_mirror {\n    path    = ${hclString(usual)}\n    exclude = ${ours}\n  }`]
      : []),
    `direct {\n    exclude = ${ours}\n  }`,
  ];
  return `provider_installation {\n  ${methods.join("\n  ")}\n}\n`;
}
