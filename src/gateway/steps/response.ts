// Prepares a function's answer for its caller.
import { StreamedResponse } from "#gateway/bodies/streamed-response.ts";
import { type Hosts, isAtOrUnder, type Site } from "#gateway/hosts.ts";
import { confinedCookie, locationUnder, mountOf } from "#gateway/prefix.ts";
import { type InvokeResult, REQUEST_ID_HEADER } from "#invocation/runner.ts";
import { capped, responseTooLarge, type SizeLimit } from "#support/bodies.ts";
import { isPlatformHeader } from "./request-headers.ts";
import type { RoutedRequest } from "./routing.ts";

/** These would act on the whole origin, which all tenants share. */
const ORIGIN_WIDE = new Set(["service-worker-allowed", "clear-site-data"]);

/** Gives a function's page an origin of its own, from which the console's storage cannot be read. */
const SANDBOX = "sandbox allow-scripts allow-forms allow-popups allow-modals allow-downloads";

/** Asking for a response's body turns it into a stream, which costs more than all else here. So few are asked. */
export function withinLimit(
  { response, ended }: InvokeResult,
  method: string,
  limit: SizeLimit,
): Response | Promise<Response> {
  if (method === "HEAD") {
    void response.body?.cancel().catch(() => {});
    return new Response(null, response);
  }
  const declared = response.headers.get("content-length");
  if (Number(declared) > limit.bytes && response.body) {
    const problem = responseTooLarge(limit);
    void response.body.cancel(problem).catch(() => {});
    throw problem;
  }
  if (!ended)
    return response.headers.has("content-type") || !response.body ? response : withoutType(response);
  return response.body
    ? new StreamedResponse(
        capped(response.body, limit.bytes, () => responseTooLarge(limit)),
        response,
        ended,
      )
    : response;
}

/** Bun gives bytes that have no type one of its own, which makes a browser download them. It leaves a stream alone. */
async function withoutType(response: Response): Promise<Response> {
  const bytes = await response.bytes();
  const pull = (controller: ReadableStreamDirectController): void => {
    // A body that fits the buffer is sent with its length.
    Reflect.apply(controller.start, controller, [{ highWaterMark: bytes.length + 1 }]);
    void controller.write(bytes);
    void controller.end();
  };
  return new Response(new ReadableStream({ type: "direct", pull }), response);
}

export function prepareHeaders(headers: Headers, routed: RoutedRequest, hosts: Hosts): void {
  const { arrival, site } = routed;
  const unwanted: string[] = [];
  let hasScope = false;
  headers.forEach((_, name) => {
    if (isPlatformHeader(name)) unwanted.push(name);
    hasScope ||= name === "set-cookie" || name === "location" || ORIGIN_WIDE.has(name);
  });
  for (const name of unwanted) headers.delete(name);
  if (hasScope && site) confineToHost(headers, arrival.hostname, site, hosts);
  else if (hasScope) confineToPath(headers, routed);
  if (!site) headers.append("content-security-policy", SANDBOX);
  headers.set(REQUEST_ID_HEADER, arrival.requestId);
}

function confineToPath(headers: Headers, { arrival: { pathname, host }, match }: RoutedRequest): void {
  for (const name of ORIGIN_WIDE) headers.delete(name);
  const mount = mountOf(pathname, match) || undefined;
  const location = headers.get("location");
  if (location && mount) headers.set("location", locationUnder(mount, location, host));
  const base = /^\/+fn\/+[^/]+/.exec(decodeURI(pathname))?.[0];
  if (base) rewriteCookies(headers, (cookie) => confinedCookie(cookie, { base, mount, pathname }));
}

/** On its own host a function's answer passes as it is, unless it would set or clear the cookies of others. */
function confineToHost(headers: Headers, hostname: string, { namespace }: Site, hosts: Hosts): void {
  const reachesOthers = (attribute: string): boolean => {
    const domain = /^\s*domain\s*=\s*\.?(.*?)\s*$/is.exec(attribute)?.[1]?.toLowerCase();
    return domain !== undefined && (!isAtOrUnder(domain, hostname) || hosts.isShared(domain, namespace));
  };
  rewriteCookies(headers, (cookie) =>
    cookie
      .split(";")
      .filter((part, index) => index === 0 || !reachesOthers(part))
      .join(";"),
  );

  // A browser clears the cookies of the whole registered domain, which ends in at least these two labels.
  const cleared = headers.get("clear-site-data");
  if (cleared && hosts.isShared(hostname.split(".").slice(-2).join("."), namespace)) {
    const kinds = cleared
      .replaceAll('"*"', '"cache", "storage"')
      .match(/"(cache|storage|executionContexts)"/g);
    if (kinds) headers.set("clear-site-data", kinds.join(", "));
    else headers.delete("clear-site-data");
  }
}

function rewriteCookies(headers: Headers, rewrite: (cookie: string) => string): void {
  const cookies = headers.getSetCookie();
  headers.delete("set-cookie");
  for (const cookie of cookies) headers.append("set-cookie", rewrite(cookie));
}
