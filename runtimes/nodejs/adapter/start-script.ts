import { manifest } from "./own-files.ts";

const SETTINGS = /(?<=^|\s)(?:[A-Z_][A-Z\d_]*=\S*|(?:-r|--require|--import|--env-file)[= ]\S+)/g;
/** The build has compiled what these loaders would. */
const LOADERS = /\b(tsx|ts-node|source-map-support)\b/;

/** An app is loaded, not started by its script, so the variables and modules that the script adds are missing. */
export function startScriptWarning(env: Record<string, string>): string | undefined {
  const { start } = manifest().scripts ?? {};
  const settings = typeof start === "string" ? (start.match(SETTINGS) ?? []) : [];
  const missing = settings.filter(
    (text) => !LOADERS.test(text) && !Object.hasOwn(env, text.split("=", 1)[0] ?? ""),
  );
  if (missing.length === 0) return undefined;
  return (
    `The start script is not run, so the code loads without ${missing.join(", ")}. ` +
    "Give variables as the function's own, and import modules from the entry file."
  );
}
