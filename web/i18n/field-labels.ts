import { russian } from "./russian/index.ts";

export type Language = "en" | "ru";

/** What the console's forms call the fields of the API's requests. */
export const fieldLabels: Record<string, keyof typeof russian> = {
  "the body": "Request",
  archive: "Archive",
  async: "Async calls",
  build_command: "Build command",
  build_env_vars: "Build variables",
  can_invoke: "Functions that it may call",
  code: "Code",
  entrypoint: "Entrypoint",
  env: "Environment variables",
  env_changes: "Environment variables",
  env_vars: "Environment variables",
  environment: "Environment",
  expires_in: "Lifetime of the key",
  files: "Files",
  function: "Function",
  functions: "Functions",
  handler_style: "Handler style",
  headers: "Headers",
  host: "Host",
  idle_timeout_sec: "Idle time before sleep, seconds",
  language: "Language",
  level: "Level",
  max_concurrency: "Calls per instance",
  max_retries: "Retries",
  max_scale: "Most instances",
  memory_mb: "Memory",
  method: "Method",
  methods: "Methods",
  min_scale: "Fewest instances",
  month: "Month",
  name: "Name",
  on_failure: "On failure, call",
  path: "Path",
  private: "Access",
  q: "Search the logs",
  queue: "Queue",
  range: "Period",
  request_id: "Request ID",
  rollout: "Rollout",
  "rollout.interval": "Time per step",
  "rollout.max_error_percent": "Errors allowed, %",
  "rollout.min_calls": "Fewest calls",
  "rollout.steps": "Steps, %",
  route: "Route",
  runtime: "Language",
  schedule: "Schedule",
  scopes: "Scopes",
  secret_env: "Secrets",
  secret_env_vars: "Secrets",
  since: "Since",
  start_command: "Start command",
  timeout_sec: "Timeout",
  ttl: "Lifetime",
  until: "Until",
  version: "Version",
  weights: "Traffic",
};

const LISTS = ["can_invoke", "functions", "methods", "rollout.steps", "scopes"];

/** `secret_env.API_KEY` becomes "Secrets, API_KEY". A field that no form has keeps its name. */
export function labelOf(field: string, language: Language): string {
  const path = field.replace(/^settings\./, "");
  const [root = ""] = path.split(".");
  const known = [path.replace(/\.\d+$/, ""), root].find((name) => Object.hasOwn(fieldLabels, name));
  const english = known && fieldLabels[known];
  if (!english) return field;
  const label = language === "ru" ? russian[english] : english;
  const member = path.slice(known.length + 1);
  // A place in a list means nothing in a form.
  return member === "" || (/^\d+$/.test(member) && LISTS.includes(known)) ? label : `${label}, ${member}`;
}
