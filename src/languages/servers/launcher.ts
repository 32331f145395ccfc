import { PRIVATE_HOST_VARIABLE } from "#languages/adapter.ts";
import type { LanguageName } from "#languages/language.ts";
import launch from "#runtimes/launcher/launch.sh" with { type: "text" };
import processes from "#runtimes/launcher/processes.sh" with { type: "text" };
import phpRelay from "#runtimes/launcher/relays/relay.php" with { type: "text" };
import perlRelay from "#runtimes/launcher/relays/relay.pl" with { type: "text" };
import pythonRelay from "#runtimes/launcher/relays/relay.py" with { type: "text" };
import rubyRelay from "#runtimes/launcher/relays/relay.rb" with { type: "text" };
import { nodeRelaySource } from "#runtimes/launcher/relays/source.ts" with { type: "macro" };
import server from "#runtimes/launcher/server.sh" with { type: "text" };
import { shellAssignments, shellWord } from "#support/quoting.ts";

const PERL = { interpreter: "perl", source: perlRelay };

/** Fission's images have no interpreter in common, so each gets a relay in one that it has. */
export const relays: Record<LanguageName, { interpreter: string; source: string }> = {
  nodejs: { interpreter: "node --max-semi-space-size=1 --v8-pool-size=1", source: nodeRelaySource() },
  python: { interpreter: "python3 -I -S", source: pythonRelay },
  go: PERL,
  php: { interpreter: "php -n -d display_errors=stderr -d memory_limit=-1", source: phpRelay },
  ruby: { interpreter: "ruby --disable-gems", source: rubyRelay },
  perl: PERL,
};

/** The one shell script that runs a language's servers. `runtimes/launcher/launch.sh` has its arguments. */
export function launcherFor(language: LanguageName): string {
  const { interpreter, source } = relays[language];
  const settings = { language, relay_interpreter: interpreter, relay_source: source };
  return [shellAssignments(settings), processes, server, launch].join("\n");
}

/** The line with which the local engine has the launcher start the code at a path. */
export function launchOrder(
  path: string,
  { [PRIVATE_HOST_VARIABLE]: _, ...env }: Record<string, string>,
): string {
  const exports = Object.entries(env).map(([name, value]) => `export ${shellWord(`${name}=${value}`)}`);
  // A newline occurs only inside quotes, and would end the order.
  return [`code=${shellWord(path)}`, ...exports].join("; ").replaceAll("\n", `'"$newline"'`);
}
