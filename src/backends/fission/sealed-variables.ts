// Fission's builder takes no variables, and can read no Secret. So they travel in the source archive, under a
// one-time key that travels in the build command. Both are taken out of the Package when its build has ended.

import { randomBytes } from "node:crypto";
import { type Archive, type Package, Packages } from "#backends/fission/objects/kinds.ts";
import { type BundleFile, limitsOnceStored } from "#bundle/index.ts";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import { SEALED_FILE } from "#languages/build-order.ts";
import { inBuildFolder } from "#languages/build-plan.ts";
import { modify } from "#store/writes.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { ignoring, Problem } from "#support/problem.ts";
import { holdsCode, loadArchive, saveArchive } from "./archives.ts";
import { identifyCode, recordOf } from "./code-identity.ts";
import type { DeployTarget } from "./deploy-target.ts";
import { zipWithout } from "./version-archive.ts";

/** The key is as long, and Linux takes no argument of more than 128 KB. */
const MOST_BYTES = 64 * 1024;

const KEY_ARGUMENT = / --key=[\w-]+$/;

export function seal(
  command: string,
  variables: Record<string, string>,
): { command: string; file: BundleFile } {
  const plain = Buffer.from(JSON.stringify(variables));
  if (plain.length > MOST_BYTES)
    throw new Problem("too_large", aboutField("build_env_vars", say("build_variables_too_large")));
  const key = randomBytes(plain.length);
  const sealed = plain.map((byte, index) => byte ^ key.readUInt8(index));
  return {
    command: `${command} --key=${key.toString("base64url")}`,
    file: inBuildFolder(SEALED_FILE, sealed),
  };
}

export function withoutKey(command: string): string {
  return command.replace(KEY_ARGUMENT, "");
}

/** Leaves the Package as it would be without variables, so that a key in the builder's log opens nothing. */
export async function discardSeal(site: DeployTarget, pkg: Package): Promise<void> {
  const { source, buildcmd = "" } = pkg.spec;
  const hasEnded = pkg.status?.buildstatus === "succeeded" || pkg.status?.buildstatus === "failed";
  if (!hasEnded || !holdsCode(source) || !KEY_ARGUMENT.test(buildcmd)) return;

  const identity = await identifyCode(pkg, site);
  const archive =
    (await withoutSeal(site, pkg.metadata.namespace, source).catch(ignoring("not_found"))) ?? source;
  await modify(site.store, Packages, pkg.metadata, (current) => {
    current.spec = { ...current.spec, source: archive, buildcmd: withoutKey(buildcmd) };
    current.metadata.annotations = {
      ...current.metadata.annotations,
      ...(identity && recordOf(identity, archive)),
    };
  });
}

async function withoutSeal(
  { archives, limits }: DeployTarget,
  namespace: string,
  source: Archive,
): Promise<Archive> {
  const sealed = await loadArchive(archives, namespace, source);
  const kept = await zipWithout(sealed, limitsOnceStored(limits), `${BUILD_FOLDER}/${SEALED_FILE}`);
  return saveArchive(archives, namespace, kept);
}
