// What of a data directory is in a backup. The rest is made again at each start.
import { migrations as historyMigrations } from "#history/schema.ts";
import { MIGRATIONS as queueMigrations } from "#queue/sqlite/messages.ts";
import { migrations as objectMigrations } from "#store/sqlite/store.ts";
import type { Layout } from "./backup-file.ts";

export const FILES = ["installation.json", "signing-key"];

/** Each with the newest format that this release reads. */
export const DATABASES = {
  "objects.db": objectMigrations.length,
  "queues.db": queueMigrations.length,
  "history.db": historyMigrations("").length,
};

/** A file in these never changes. It is written before an object names it, and removed once none does. */
export const FOLDERS = ["archives", "uploads"];

/** Without these there is no installation. */
export const REQUIRED = [...FILES, "objects.db"];

/** No part begins with a dot, so none is `..`. */
const PATH = /^[\w-][\w.-]*(\/[\w-][\w.-]*)*$/;
const DRAFT = /\.(draft|tmp)$/;

/** Whether a backup may hold a file at this path in the data directory. */
export function isKept(path: string): boolean {
  if (FILES.includes(path) || Object.hasOwn(DATABASES, path)) return true;
  return PATH.test(path) && !DRAFT.test(path) && FOLDERS.some((folder) => path.startsWith(`${folder}/`));
}

export const machineLayout: Layout = { isCluster: false, isKept, required: REQUIRED };
