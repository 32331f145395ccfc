// A server's settings as shell code, since the launcher cannot read JSON.

import { type AdapterSettings, LOG_IDS_VARIABLE } from "#languages/adapter.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { shellAssignments, withUnixLines } from "#support/quoting.ts";

/** The key in a version's Secret that holds the script. */
export const START_SCRIPT_KEY = "start.sh";

const TIMEOUT_VARIABLE = "SLESS_START_TIMEOUT_SEC";
const USUAL_START_SEC = 60;
/** Every backend gives up on an instance after 120 s, with less to say of why. */
const LONGEST_START_SEC = 110;
/** How long a server may listen only elsewhere. It may open a port for metrics or a debugger first. */
const USUAL_STRAY_SEC = 10;

/** The time that the function's variables give its server to start, if they give one. */
function startTimeoutIn(env: Record<string, string>): number | undefined {
  const text = env[TIMEOUT_VARIABLE];
  if (text === undefined) return undefined;
  if (/^[1-9]\d*$/.test(text) && Number(text) <= LONGEST_START_SEC) return Number(text);
  throw new Problem(
    "invalid",
    aboutField(TIMEOUT_VARIABLE, say("bad_start_timeout", { limit: LONGEST_START_SEC })),
  );
}

export function checkServerSettings(command: string, env: Record<string, string>): void {
  if (command.trim() === "") throw new Problem("invalid", aboutField("start_command", say("blank")));
  startTimeoutIn(env);
}

export function startScriptOf(command: string, { version, number, probeKey, env }: AdapterSettings): string {
  const timeout = startTimeoutIn(env);
  const settings = shellAssignments({
    version,
    probe_key: probeKey,
    log_mark: env[LOG_IDS_VARIABLE] === "off" ? "" : `\x1e[v${number ?? ""}/${version}]`,
    start_command: withUnixLines(command),
    start_seconds: timeout ?? USUAL_START_SEC,
    stray_seconds: timeout ?? USUAL_STRAY_SEC,
  });
  return `${settings}export_variables() {\n:\n${shellAssignments(env, "export ")}}\n`;
}
