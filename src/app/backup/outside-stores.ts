import type { Settings } from "#app/settings.ts";

/** Each setting that moves data out of the data directory, and so out of a backup. */
const OUTSIDE_STORES = {
  SLESS_DATABASE_URL: "calls, logs, usage, the audit trail and the state of async calls",
  SLESS_RABBITMQ_URL: "queued messages, dead letters and waiting async calls",
  SLESS_S3_BUCKET: "uploads to the sless API that are not yet deployed",
  SLESS_UPLOAD_DIR: "uploads to the sless API that are not yet deployed",
} satisfies Partial<Record<keyof Settings, string>>;

/** Only names are given, since the values hold passwords. */
export function outsideStoresOf(settings: Partial<Record<string, unknown>>): string[] {
  return Object.keys(OUTSIDE_STORES).filter((name) => settings[name]);
}

export function notesOnOutsideStores(names: string[]): string[] {
  return Object.entries(OUTSIDE_STORES)
    .filter(([name]) => names.includes(name))
    .map(([name, data]) => `Not in the backup: ${data}. The server keeps them where ${name} says.`);
}
