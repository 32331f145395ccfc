// Kubernetes reports a failure as a Status object. Both directions live here, so that a Problem crosses
// the wire between our server and our client unchanged.
import { say } from "#support/messages/index.ts";
import { isProblemCode, Problem, type ProblemCode } from "#support/problem.ts";

export interface Status {
  apiVersion: "v1";
  kind: "Status";
  status: "Success" | "Failure";
  code: number;
  reason?: string;
  message?: string;
  details?: { name?: string; kind?: string; causes?: { reason?: string }[] };
}

const reasons: Partial<Record<ProblemCode, string>> = {
  bad_request: "BadRequest",
  unauthorized: "Unauthorized",
  forbidden: "Forbidden",
  not_found: "NotFound",
  method_not_allowed: "MethodNotAllowed",
  already_exists: "AlreadyExists",
  conflict: "Conflict",
  expired: "Expired",
  too_large: "RequestEntityTooLarge",
  unsupported_media_type: "UnsupportedMediaType",
  invalid: "Invalid",
  internal: "InternalError",
  unavailable: "ServiceUnavailable",
  timeout: "Timeout",
};

export function statusOf(problem: Problem): Status {
  return {
    apiVersion: "v1",
    kind: "Status",
    status: "Failure",
    code: problem.status,
    reason: reasons[problem.code],
    message: problem.message,
    details: { causes: [{ reason: problem.code }] },
  };
}

export function isStatus(body: unknown): body is Status {
  return typeof body === "object" && body !== null && "kind" in body && body.kind === "Status";
}

export function problemOf(status: Status): Problem {
  return new Problem(codeOf(status), status.message || say("server_answered", { status: status.code }));
}

function codeOf({ code, reason, details }: Status): ProblemCode {
  const ours = details?.causes?.[0]?.reason;
  if (isProblemCode(ours)) return ours;
  const known = Object.entries(reasons).find(([, name]) => name === reason)?.[0];
  if (isProblemCode(known)) return known;
  if (code === 410) return "expired";
  return code >= 500 || code === 429 ? "unavailable" : "bad_request";
}
