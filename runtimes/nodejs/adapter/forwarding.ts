// Undoes what the hops between the caller and the function did to a request.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { CALL_HEADER } from "#backends/pods/contract.ts";
import type {
  CORS_HEADER,
  CORS_PREFIX,
  EVENT_TYPE_HEADER,
  PREFIX_HEADER,
  PROBE_HEADER,
  RAW_PATH_HEADER,
} from "#languages/adapter.ts";
import { keepRedirectsUnder, rewriteHeaders } from "./response-headers.ts";

const typeHeader: typeof EVENT_TYPE_HEADER = "x-sless-content-type";
const pathHeader: typeof RAW_PATH_HEADER = "x-sless-path";
const prefixHeader: typeof PREFIX_HEADER = "x-forwarded-prefix";
const probeHeader: typeof PROBE_HEADER = "x-sless-probe";
const callHeader: typeof CALL_HEADER = "x-sless-call";
const corsHeader: typeof CORS_HEADER = "x-sless-cors";
const corsPrefix: typeof CORS_PREFIX = "x-sless-cors-";
const PREFLIGHT_HEADER = "access-control-request-method";

/** A header that is undefined is removed. */
type Changes = Record<string, string | undefined>;

/** These requests have a prefix that no gateway gave them. */
const withoutGateway = new WeakSet<IncomingMessage>();

/** Carries CORS headers across Fission's internal router, if the gateway asks for that. */
export function carryCors(request: IncomingMessage, response?: ServerResponse): void {
  if (request.headers[corsHeader] === undefined) return;
  const wrapped = corsPrefix + PREFLIGHT_HEADER;
  changeHeaders(request, {
    [corsHeader]: undefined,
    [wrapped]: undefined,
    [PREFLIGHT_HEADER]: header(request, wrapped),
  });
  if (response)
    rewriteHeaders(response, (name, value) => [
      /^access-control-/i.test(name) ? corsPrefix + name : name,
      value,
    ]);
}

/** For `fission` and `event`, which see the host and the path as they arrive. */
export function restoreContentType(request: IncomingMessage): void {
  const { headers } = request;
  if (headers[typeHeader] !== undefined || headers[pathHeader] !== undefined)
    changeHeaders(request, unwrapping(request));
}

/** For the other styles, which see the caller's host, scheme and spelling of the path. */
export function restoreCallersView(request: IncomingMessage, response?: ServerResponse): void {
  const [arrived, query] = splitUrl(request.url);
  const routed = header(request, prefixHeader) === undefined ? routeOf(request, arrived) : undefined;
  if (routed) withoutGateway.add(request);
  if (routed?.prefix && response) keepRedirectsUnder(routed.prefix, response);
  const spelled = header(request, pathHeader) ?? routed?.path;
  if (spelled && decoded(spelled) === decoded(arrived)) request.url = spelled + query;
  // Frameworks go by this, and a connection carries one request at a time.
  Reflect.set(request.socket, "encrypted", firstOf(request, "x-forwarded-proto") === "https" || undefined);
  changeHeaders(request, {
    ...unwrapping(request),
    [probeHeader]: undefined,
    [callHeader]: undefined,
    host: firstOf(request, "x-forwarded-host") || request.headers.host,
    ...(routed?.prefix ? { [prefixHeader]: routed.prefix } : {}),
  });
}

/** Each proxy adds the address that called it. Those before the platform's first are the caller's own word. */
export function clientOf(request: IncomingMessage, proxies: number): string {
  const hasGateway = header(request, prefixHeader) !== undefined && !withoutGateway.has(request);
  const addresses = header(request, "x-forwarded-for")?.split(",") ?? [];
  const [address] = addresses.slice(hasGateway ? -1 - proxies : -1);
  return (address?.trim() || request.socket.remoteAddress || "").replace(/^::ffff:/, "");
}

function unwrapping(request: IncomingMessage): Changes {
  const type = header(request, typeHeader);
  const changes = { [pathHeader]: undefined, [typeHeader]: undefined };
  return type === undefined ? changes : { ...changes, "content-type": type || undefined };
}

/** With no gateway, only Fission's router knows the caller's path, of which it passes on the end. */
function routeOf(request: IncomingMessage, arrived: string): { prefix: string; path: string } | undefined {
  const [full] = splitUrl(header(request, "x-fission-full-url") ?? "");
  if (!full.startsWith("/") || full.startsWith("/fission-function/")) return undefined;
  if (arrived === "/") return { prefix: full.replace(/\/+$/, ""), path: "/" };
  const wanted = decoded(arrived);
  const start = [...full.matchAll(/\//g)].find(({ index }) => decoded(full.slice(index)) === wanted)?.index;
  return start === undefined ? undefined : { prefix: full.slice(0, start), path: full.slice(start) };
}

/** As bytes, so that a path which is not UTF-8 can be compared too. */
function decoded(path: string): string {
  return path.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** The query keeps its question mark. */
export function splitUrl(url = "/"): [path: string, query: string] {
  const mark = url.indexOf("?");
  return mark < 0 ? [url, ""] : [url.slice(0, mark), url.slice(mark)];
}

export function header({ headers }: IncomingMessage, name: string): string | undefined {
  return headers[name]?.toString();
}

function firstOf(request: IncomingMessage, name: string): string | undefined {
  return header(request, name)?.split(",", 1)[0]?.trim();
}

export function headerPairs({ rawHeaders }: IncomingMessage): [string, string][] {
  return rawHeaders.flatMap((name, index): [string, string][] =>
    index % 2 ? [] : [[name, rawHeaders[index + 1] ?? ""]],
  );
}

/** Node keeps three views of the headers, and frameworks read any of them. */
export function changeHeaders(request: IncomingMessage, changes: Changes): void {
  const { headers, rawHeaders } = request;
  const kept: string[] = [];
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const name = rawHeaders[index] ?? "";
    if (!Object.hasOwn(changes, name.toLowerCase())) kept.push(name, rawHeaders[index + 1] ?? "");
  }
  for (const name in changes) {
    const value = changes[name];
    if (value !== undefined) {
      headers[name] = value;
      kept.push(name, value);
    } else if (name in headers) delete headers[name];
  }
  request.rawHeaders = kept;
  Object.defineProperty(request, "headersDistinct", DISTINCT_HEADERS);
}

/** Few apps read this view, so it is made on demand. Node's own getter would count the headers that arrived. */
const DISTINCT_HEADERS: PropertyDescriptor & ThisType<IncomingMessage> = {
  configurable: true,
  get() {
    const distinct: Record<string, string[]> = Object.create(null);
    for (const [name, value] of headerPairs(this)) {
      const key = name.toLowerCase();
      distinct[key] = [...(distinct[key] ?? []), value];
    }
    this.headersDistinct = distinct;
    return distinct;
  },
  set(value) {
    Object.defineProperty(this, "headersDistinct", { value, configurable: true, writable: true });
  },
};
