// The commands for custom domains.

import type { DomainView } from "#api/console/results.ts";
import { printable, tell } from "#cli/output.ts";
import { table } from "#cli/table.ts";
import { pause } from "#support/async.ts";
import { Problem } from "#support/problem.ts";
import { type ClientOptions, type ConsoleClient, connect } from "./console-client.ts";
import { print } from "./terminal.ts";

const POLL_MS = 1000;

/** Adding a host again is harmless, and points it at this function. */
export async function add(
  host: string,
  name: string,
  options: ClientOptions & { wait?: boolean },
): Promise<void> {
  const client = await connect(options);
  const domain = await ((await client.findDomain(host))
    ? client.moveDomain(host, name)
    : client.addDomain(host, name));
  if (!options.wait || domain.state === "ready") return print(options, domain, describe(domain));
  tell(describe(domain));
  const ready = await untilReady(client, domain);
  print(options, ready, describe(ready));
}

async function untilReady(client: ConsoleClient, first: DomainView): Promise<DomainView> {
  let domain = first;
  while (domain.state !== "ready") {
    await pause(POLL_MS);
    const next = await client.findDomain(domain.host);
    if (!next) throw new Problem("not_found", `${domain.host} was removed meanwhile.`);
    if (next.message && next.message !== domain.message) tell(next.message);
    domain = next;
  }
  return domain;
}

function describe({ host, state, message, url, dns }: DomainView): string {
  if (state === "ready") return url ?? host;
  const records = table(
    ["TYPE", "NAME", "VALUE"],
    dns.map(({ type, name, value }) => [type, name, value]),
  );
  return state === "waiting_for_dns"
    ? `Put these records in DNS. ${host} is served once the first has been seen.\n\n${records}`
    : `${host} is not ready. ${printable(message ?? "")}`;
}

export async function list(options: ClientOptions): Promise<void> {
  const domains = await (await connect(options)).domains();
  const rows = domains.map((domain) => [
    domain.host,
    domain.function,
    domain.state,
    domain.url ?? "",
    domain.message ?? "",
  ]);
  const text =
    rows.length > 0
      ? table(["HOST", "FUNCTION", "STATE", "URL", "NOTE"], rows)
      : "There are no domains yet. Try `sless domains add HOST FUNCTION`.";
  print(options, domains, text);
}

export async function remove(host: string, options: ClientOptions): Promise<void> {
  print(options, await (await connect(options)).removeDomain(host), `Removed ${host}.`);
}
