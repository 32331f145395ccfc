// `sless backup` and `sless restore`.
import { statSync } from "node:fs";
import { backUp } from "#app/backup/backup.ts";
import { backUpCluster } from "#app/backup/cluster/backup.ts";
import { restoreCluster } from "#app/backup/cluster/restore.ts";
import { STANDARD_STREAM } from "#app/backup/files.ts";
import { notesOnOutsideStores } from "#app/backup/outside-stores.ts";
import { restore as restoreInto } from "#app/backup/restore.ts";
import { DataDirectory } from "#app/data-directory.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { MB } from "#support/bodies.ts";
import { Problem } from "#support/problem.ts";
import { stopSignal } from "#support/signals.ts";
import { say, tell } from "./output.ts";

interface Options {
  dataDir?: string;
  replace?: boolean;
  /** `KUBECONFIG` is not heeded, or a variable that is set for kubectl would change what a nightly backup holds. */
  kubeconfig?: string;
  namespace?: string;
}

export async function backup(file: string, { dataDir, kubeconfig, namespace }: Options): Promise<void> {
  checkName(file, process.stdout);
  const options = { signal: stopSignal(), warn };
  const report = (what: string): void => {
    if (file !== STANDARD_STREAM)
      say(`Backed up ${what} to ${file} (${Math.ceil((statSync(file).size / MB) * 10) / 10} MB).`);
  };
  if (kubeconfig !== undefined) {
    const client = await clientOf(kubeconfig);
    await backUpCluster(client, file, { ...options, home: namespace ?? "sless" });
    report(`the objects of ${client.connection.server}`);
    tell("The database, the uploads and Fission's storage need backups of their own.");
    return;
  }
  if (namespace !== undefined)
    throw new Problem("invalid", "--namespace is for a cluster. Name that with --kubeconfig.");
  const directory = new DataDirectory(dataDir);
  const { outsideStores } = await backUp(directory, file, options);
  for (const note of notesOnOutsideStores(outsideStores)) warn(note);
  report(directory.path);
}

export async function restore(file: string, { dataDir, replace, kubeconfig }: Options): Promise<void> {
  checkName(file, process.stdin);
  if (kubeconfig !== undefined) {
    const client = await clientOf(kubeconfig);
    const { takenAt, tenants, home } = await restoreCluster(new KubernetesStore(client), file, stopSignal());
    say(`Restored the backup of ${takenAt} to ${client.connection.server}. Tenants: ${tenants}.`);
    say(`Once the database and the uploads are restored too, install the chart in the namespace ${home}.`);
    return;
  }
  const directory = new DataDirectory(dataDir);
  const restored = await restoreInto(directory, file, { replace, signal: stopSignal() });
  for (const note of notesOnOutsideStores(restored.outsideStores)) warn(note);
  say(`Restored the backup of ${restored.takenAt} to ${directory.path}.`);
  if (restored.replaced)
    say(`The earlier installation is in ${restored.replaced}. Remove it once you no longer need it.`);
}

async function clientOf(kubeconfigPath: string): Promise<ApiClient> {
  if (kubeconfigPath === "") throw new Problem("invalid", "The path of --kubeconfig is empty.");
  return new ApiClient((await connectToCluster({ kubeconfigPath })).connection);
}

function checkName(file: string, stream: { isTTY?: boolean }): void {
  if (file === "") throw new Problem("invalid", "The file's name is empty.");
  if (file === STANDARD_STREAM && stream.isTTY)
    throw new Problem("invalid", "A backup cannot pass through a terminal. Name a file, or use a pipe.");
}

function warn(message: string): void {
  tell(`Warning: ${message}`);
}
