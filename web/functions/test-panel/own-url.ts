// A test goes through the console API, which takes requests that the function's own URL does not.
import { functionApi, named } from "#web/api/client.ts";
import type { FunctionView } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { absolutePath, resolved, type TypedRequest } from "./call.ts";
import { curlCommand } from "./curl.ts";
import { headersOf, queryOf } from "./send.ts";

function partsOf(path: string): URL {
  return new URL(`http://function${absolutePath(path)}`);
}

/** How the function's URL would treat this request differently, if it would. */
export function differenceAtUrl(fn: FunctionView, typed: TypedRequest): string | undefined {
  const { method, path, headers, isAsync } = typed;
  const { url, route, methods } = fn;
  if (!url || !route) return t("It has no route, so no URL takes this request.");
  if (fn.route_off) return t("Its URL would answer 404: the route is switched off.");
  if (partsOf(path).pathname !== "/" && !fn.is_prefix)
    return t("Its URL would answer 404: the route {route} takes no paths below it.", { route });
  // The gateway answers a HEAD from a GET.
  if (!["*", method, method === "HEAD" && "GET"].some((each) => each && methods.includes(each)))
    return t("Its URL would answer 405: the route takes only {methods}.", { methods: methods.join(", ") });
  if (fn.private && /^\s*authorization\s*:/im.test(headers))
    return t("It is private, so its URL takes Authorization for a token or a key, and does not pass it on.");
  if (fn.async && !isAsync) return t("Its URL would answer 202, and make the call afterwards.");
  return undefined;
}

/** By the function's URL where that does the same as the test, and otherwise by the console API. */
export function asCurl(fn: FunctionView, typed: TypedRequest): string {
  const request = resolved(typed);
  const { method, path, headers, body, version, isAsync } = request;
  const isSame = !differenceAtUrl(fn, typed) && !version && isAsync === fn.async;
  if (fn.url && !/[{*]/.test(fn.url) && isSame) {
    const { pathname, search } = partsOf(path);
    const url = pathname === "/" ? fn.url : fn.url.replace(/\/$/, "") + pathname;
    return curlCommand({ method, url: url + search, headers, body, needsToken: fn.private });
  }
  const url = functionApi.invoke.$url({ ...named(fn.name), query: queryOf(request) });
  return curlCommand({
    method: "POST",
    url: url.href,
    headers: headersOf(request),
    body,
    needsToken: true,
  });
}
