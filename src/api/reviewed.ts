import type { Context } from "hono";
import type { ReviewedCode } from "#code-review/excerpt.ts";
import { warningHeader } from "#store/kubernetes/warnings.ts";
import type { ApiEnv, Services } from "./services.ts";

/** Has each piece of code reviewed, and puts what the review has to say in the answer's `Warning` header. */
export async function reviewAll(
  c: Context<ApiEnv>,
  { review }: Services,
  pieces: ReviewedCode[],
): Promise<void> {
  const warnings = await Promise.all(pieces.map((code) => review.check(c.var.tenant, code)));
  for (const warning of new Set(warnings.flat())) c.res.headers.append("warning", warningHeader(warning));
}
