import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { AdapterSettings, SETTINGS_KEY } from "#languages/adapter.ts";

const settingsKey: typeof SETTINGS_KEY = "sless.json";

/** Only the function's own Secrets are mounted, as `<namespace>/<name>/<key>`, so any match is ours. */
export function readSettings(): AdapterSettings {
  const root = process.env.SLESS_SECRETS_DIR || "/secrets";
  for (const secret of entriesOf(root).flatMap(entriesOf)) {
    const settings = settingsAt(join(secret, settingsKey));
    if (settings) return settings;
  }
  throw new Error(`No Secret under ${root} holds ${settingsKey}. Deploy the function again.`);
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

function settingsAt(path: string): AdapterSettings | undefined {
  try {
    const settings = JSON.parse(readFileSync(path, "utf8"));
    return settings.format === 1 ? settings : undefined;
  } catch {
    return undefined;
  }
}
