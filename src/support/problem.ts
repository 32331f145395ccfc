import { coded, inEnglish, type Message } from "./messages/index.ts";

const statusByCode = {
  bad_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  already_exists: 409,
  conflict: 409,
  route_taken: 409,
  expired: 410,
  too_large: 413,
  unsupported_media_type: 415,
  invalid: 422,
  build_failed: 422,
  load_failed: 422,
  rollout_failed: 422,
  limit_reached: 429,
  rate_limited: 429,
  internal: 500,
  function_failed: 500,
  bad_gateway: 502,
  unavailable: 503,
  timeout: 504,
} as const;

/** Stable across releases: clients match on these. */
export type ProblemCode = keyof typeof statusByCode;

export function isProblemCode(code: unknown): code is ProblemCode {
  return typeof code === "string" && Object.hasOwn(statusByCode, code);
}

/**
 * A failure that can be shown to the caller. Its message names the cause and, if there is one, the fix. Any
 * other error is an internal one.
 */
export class Problem extends Error {
  override readonly name = "Problem";
  /** What it was made of. It is empty for a text that was stored, or that another process sent. */
  readonly messages: Message[];

  constructor(
    readonly code: ProblemCode,
    message: Message | Message[] | string,
    options?: ErrorOptions,
  ) {
    super(inEnglish(message), options);
    this.messages = typeof message === "string" ? [] : [message].flat();
  }

  get status(): number {
    return statusByCode[this.code];
  }
}

export function isProblem(error: unknown, ...codes: ProblemCode[]): error is Problem {
  return error instanceof Problem && (codes.length === 0 || codes.includes(error.code));
}

/** For `catch`: a failure with one of these codes becomes `undefined`. */
export function ignoring(...codes: [ProblemCode, ...ProblemCode[]]): (error: unknown) => undefined {
  return (error) => {
    if (!isProblem(error, ...codes)) throw error;
  };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a failed system call, such as `ENOENT`. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** For `catch`: a system call's failure with this code becomes `undefined`. */
export function ignoringSystemError(code: string): (error: unknown) => undefined {
  return (error) => {
    if (systemCodeOf(error) !== code) throw error;
  };
}

export function isDiskFull(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT"].includes(systemCodeOf(error) ?? "");
}

export function diskFull(cause: unknown): Problem {
  return new Problem("unavailable", coded("disk_full"), {
    cause,
  });
}

/** Whether a signal was aborted by its deadline rather than by someone. */
export function isTimeout(reason: unknown): boolean {
  return reason instanceof Error && reason.name === "TimeoutError";
}

/** What an answer of our own API says went wrong. Any other answer is a proxy's, or was cut off. */
export function problemInAnswer(status: number, { code, error }: { code?: unknown; error: string }): Problem {
  return isProblemCode(code)
    ? new Problem(code, error)
    : new Problem("unavailable", coded("server_answered", { status }));
}
