import { parseJson } from "#support/json.ts";
import { coded, say } from "#support/messages/index.ts";
import { isProblemCode, messageOf, Problem, systemCodeOf } from "#support/problem.ts";
import { isStatus, problemOf, type Status } from "./status.ts";

const LONGEST_RETRY_AFTER_MS = 30_000;

export interface Failure {
  problem: Problem;
  /** Whether the same request may succeed in a moment. */
  retryable: boolean;
  /** Whether the request may have taken effect despite the failure. */
  mayHaveApplied: boolean;
  retryAfterMs?: number;
}

export class Unreachable extends Problem {
  readonly retryable: boolean;

  constructor(server: string, cause: unknown) {
    const reason = messageOf(cause)
      .replace(/\s*For more information, pass `verbose.*/s, "")
      .replace("Is the computer able to access the url?", "Is the server running?");
    super("unavailable", say("cluster_unreachable", { server, cause: reason }));
    this.retryable = !/cert|timed out/i.test(`${systemCodeOf(cause)} ${reason}`);
  }
}

/** A 404 that names no object: the server does not know the path at all. */
export class UnknownPath extends Problem {
  constructor(url: string) {
    const { origin, pathname } = new URL(url);
    const advice = pathname.includes("/fission.io/") ? say("is_fission_installed") : say("is_address_right");
    super("unavailable", say("cluster_lacks_path", { origin, path: pathname, advice }));
  }
}

export async function failureOf(response: Response, url: string): Promise<Failure> {
  const problem = problemIn(response.status, url, await response.text().catch(() => ""));
  const retryAfterMs = Number(response.headers.get("retry-after")) * 1000;
  const throttled = response.status === 429 && problem.code !== "limit_reached";
  const isServerError = response.status >= 500 && response.status !== 501;
  return {
    problem,
    retryable: throttled || isServerError,
    mayHaveApplied: isServerError,
    retryAfterMs: retryAfterMs > 0 ? Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS) : undefined,
  };
}

function problemIn(status: number, url: string, text: string): Problem {
  const body = parseJson(text);
  if (isStatus(body)) return problemInStatus(body, url);
  const { code, error } = Object(body);
  if (isProblemCode(code)) return new Problem(code, String(error));
  if (status === 404) return new UnknownPath(url);
  // The body is left out: a proxy's error page may repeat the request's credentials.
  return new Problem(
    status === 401 ? "unauthorized" : "unavailable",
    coded("cluster_answered", { origin: new URL(url).origin, status }),
  );
}

/** Callers take `not_found` to mean that the object is gone, so no other 404 may be given that code. */
function problemInStatus(status: Status, url: string): Problem {
  const { origin, pathname } = new URL(url);
  const { name, kind, causes } = status.details ?? {};
  if (status.code === 401 && !causes) {
    return new Problem("unauthorized", coded("cluster_refused_credentials", { origin }));
  }
  if (status.code !== 404) return problemOf(status);
  if (name === undefined && causes === undefined) return new UnknownPath(url);
  if (kind === "namespaces" && pathname.includes(`/namespaces/${name}/`)) {
    return new Problem("invalid", coded("no_such_cluster_namespace", { name, origin }));
  }
  return problemOf(status);
}
