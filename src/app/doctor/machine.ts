import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { DataDirectory } from "#app/data-directory.ts";
import { MB } from "#support/bodies.ts";
import { messageOf } from "#support/problem.ts";
import { shellWord } from "#support/quoting.ts";
import { type Checks, failure, ok, type Verdict, warning } from "./check.ts";

const LEAST_FREE_MB = 1024;

export const machineChecks: Checks<DataDirectory> = {
  "data-directory": dataDirectory,
  terraform,
};

async function dataDirectory(directory: DataDirectory): Promise<Verdict> {
  const { path } = directory;
  let nearest = path;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const isInstalled = existsSync(directory.file("signing-key"));
  try {
    if (!statSync(nearest).isDirectory()) throw new Error(`${nearest} is not a directory.`);
    accessSync(nearest, constants.R_OK | constants.W_OK | constants.X_OK);
    if (nearest === path) directory.checkFormat();
    if (isInstalled) directory.signingKey();
  } catch (error) {
    return failure(`${path} is unusable: ${messageOf(error)}`, "Mend that, or name another with --data-dir.");
  }
  if (isInstalled && statSync(path).mode & 0o077)
    return warning(
      `Other users can look into ${path}, which holds secrets.`,
      `Run: chmod 700 ${shellWord(path)}`,
    );
  const { bavail, bsize } = statfsSync(nearest);
  const freeMb = Math.floor((bavail * bsize) / MB);
  if (freeMb < LEAST_FREE_MB)
    return warning(
      `${path} has only ${freeMb} MB free.`,
      "Free some space, or name another with --data-dir.",
    );
  return ok(isInstalled ? `${path} holds an installation.` : `${path} is ready for \`sless up\`.`);
}

async function terraform(): Promise<Verdict> {
  const found = ["terraform", "tofu"].flatMap((name) => Bun.which(name, { PATH: process.env.PATH }) ?? []);
  if (found.length > 0) return ok(`Found ${found.join(" and ")}.`);
  return warning(
    "Neither terraform nor tofu is on the PATH, so functions can be deployed through the API only.",
    "Install one: https://opentofu.org/docs/intro/install or https://developer.hashicorp.com/terraform/install",
  );
}
