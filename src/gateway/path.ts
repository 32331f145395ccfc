import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

/** A request's path, normalised once so that every later check sees the same thing. */
export interface RequestPath {
  /** As sent, without empty segments, though a trailing slash stays. This is what is passed on. */
  raw: string;
  /** The same segments decoded, but for any / and % inside them. This is what is matched. */
  decoded: string;
}

/** Takes a URL's pathname, in which plain `.` and `..` segments are already resolved. */
export function normalisePath(pathname: string): RequestPath {
  const raw = pathname.includes("//") ? pathname.replace(/\/{2,}/g, "/") : pathname;
  if (!raw.includes("%")) return { raw, decoded: raw };

  const segments = raw.split("/").map(decodeSegment);
  // The next hop decodes %2F, after which a hidden ".." would lead to another function.
  if (segments.some((segment) => /(^|[/\\])\.\.?([/\\]|$)|\p{Cc}/u.test(segment))) {
    throw new Problem("bad_request", coded("path_hides_segment"));
  }
  return { raw, decoded: segments.map((segment) => segment.replace(/[/%]/g, encodeURIComponent)).join("/") };
}

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new Problem("bad_request", coded("path_bad_escape"));
  }
}

/** What is left of a path after its first few segments. */
export function afterSegments(path: string, count: number): string {
  let at = 0;
  for (let passed = 0; passed < count && at !== -1; passed++) at = path.indexOf("/", at + 1);
  return at === -1 ? "/" : path.slice(at);
}

/** Every runtime keeps these for Fission, and would load other code if they were called. */
export function isSpecializePath(path: string): boolean {
  return path !== "/" && /^\/+(v2\/+)?specialize\/*$/i.test(decodeURIComponent(path));
}
