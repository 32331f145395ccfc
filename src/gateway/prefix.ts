import type { RouteMatch } from "./route-table.ts";

/** The part of the caller's path that comes before what the function sees. It has no slash at its end. */
export function prefixOf(pathname: string, seen: string): string {
  const path = pathname.includes("//") ? pathname.replace(/\/{2,}/g, "/") : pathname;
  return path.endsWith(seen) ? path.slice(0, -seen.length) : path;
}

export function mountOf(pathname: string, { route, path }: RouteMatch): string | undefined {
  return route.isMount ? prefixOf(pathname, path) : undefined;
}

function isUnder(base: string, path: string): boolean {
  return path.startsWith(base) && /^([/?#]|$)/.test(path.slice(base.length));
}

/** A redirect to a path of this host stays in the app, unless it names the prefix or another function's address. */
export function locationUnder(mount: string, location: string, host: string): string {
  const [, origin = "", target, path = ""] = /^((?:https?:)?\/\/([^/?#]*))?(.*)$/is.exec(location) ?? [];
  const isOwnPath = path.startsWith("/") && (target === undefined || target === host);
  return isOwnPath && !isUnder(mount, path) && !path.startsWith("/fn/") ? origin + mount + path : location;
}

export interface CookieScope {
  /** The tenant's path, `/fn/<namespace>`. */
  base: string;
  mount?: string;
  pathname: string;
}

/** All tenants share one origin, so a cookie is kept from reaching beyond the path that is its tenant's. */
export function confinedCookie(cookie: string, { base, mount, pathname }: CookieScope): string {
  const [pair = "", ...attributes] = cookie.split(";");
  const path = attributes
    .findLast((attribute) => /^\s*path\s*=/i.test(attribute))
    ?.replace(/^[^=]*=/, "")
    .trim();
  const others = attributes.filter((attribute) => !/^\s*(path|domain)\s*=/i.test(attribute));
  // A mount that is spelled oddly, or could add an attribute, is not used.
  const root = mount && isUnder(base, mount) && !mount.includes(";") ? mount : undefined;
  // With no path it would get the folder of the request's, which for `/fn/<namespace>` is everybody's.
  const wanted = path?.startsWith("/")
    ? path
    : pathname.slice(0, Math.max(pathname.lastIndexOf("/"), (root ?? base).length));
  // An app's "/" is its prefix with no slash, so that the cookie is sent to that address too.
  const moved = root ? root + wanted.replace(/^\/$/, "") : base + wanted;
  return [pair, ...others, ` Path=${`${wanted}/`.startsWith(`${base}/`) ? wanted : moved}`].join(";");
}
