// The parts of a request, in the forms that Lambda's and Yandex's events share.
import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { AdapterSettings } from "#languages/adapter.ts";
import { clientOf, header, headerPairs, splitUrl } from "./forwarding.ts";

type Lists = Record<string, string[]>;

const PATH_VARIABLE = "x-fission-params-";

export function factsOf(request: IncomingMessage, proxies: number) {
  const [path, query] = splitUrl(request.url);
  const now = new Date();
  const [, day, month, year, clock] = now.toUTCString().split(" ");
  const variables = headerPairs(request)
    .filter(([name]) => name.toLowerCase().startsWith(PATH_VARIABLE))
    .map(([name, value]) => [
      name.slice(PATH_VARIABLE.length).toLowerCase(),
      Buffer.from(value, "latin1").toString(),
    ]);
  return {
    method: request.method ?? "GET",
    path,
    rawQuery: query.slice(1),
    query: grouped(new URLSearchParams(query)),
    headers: grouped(headerPairs(request).map(([name, value]) => [name.toLowerCase(), value])),
    variables: Object.fromEntries(variables) as Record<string, string>,
    requestId: header(request, "x-request-id") ?? randomUUID(),
    sourceIp: clientOf(request, proxies),
    userAgent: header(request, "user-agent") ?? "",
    time: `${day}/${month}/${year}:${clock} +0000`,
    epochMs: now.getTime(),
  };
}

export type Facts = ReturnType<typeof factsOf>;

function grouped(pairs: Iterable<[string, string]>): Lists {
  const lists = new Map<string, string[]>();
  for (const [name, value] of pairs) {
    if (!lists.get(name)?.push(value)) lists.set(name, [value]);
  }
  return Object.fromEntries(lists);
}

export function flattened(
  lists: Lists,
  pick: (values: string[], name: string) => string,
): Record<string, string> {
  return Object.fromEntries(Object.entries(lists).map(([name, values]) => [name, pick(values, name)]));
}

/** The fields that both clouds' contexts have. */
export function contextOf({ version, function: own }: AdapterSettings, { epochMs }: Facts) {
  const deadline = epochMs + (own?.timeoutSec ?? 0) * 1000;
  return {
    functionName: own?.name ?? "",
    functionVersion: version,
    memoryLimitInMB: String(own?.memoryMb ?? ""),
    getRemainingTimeInMillis: (): number => Math.max(deadline - Date.now(), 0),
  };
}
