// One process owns a single machine's store, so the administrator's commands ask that process to do the work.
import { createHmac, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import { readJson } from "#api/requests.ts";
import type { GatewayOptions } from "#gateway/gateway.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { MB } from "#support/bodies.ts";
import type { Log } from "#support/log.ts";
import { Problem } from "#support/problem.ts";
import { problemResponse, toldProblem } from "#support/problem-response.ts";
import { sha256Hex } from "#support/sha256.ts";
import { validated } from "#support/validation.ts";
import type { Administration } from "#tenants/administration.ts";

const PATH = "/console/operator";
const HEADER = "x-sless-operator";

const methods = ["list", "find", "show", "setQuota", "suspend", "resume", "remove", "usage"] as const;
const call = z.object({ method: z.enum(methods), args: z.array(z.unknown()) });

/** Whoever can read the data directory is the administrator. */
function administratorKey(signingKey: Uint8Array): string {
  return createHmac("sha256", signingKey).update("operator").digest("hex");
}

export function servingAdministration({
  administration,
  signingKey,
  log,
}: {
  administration: Administration;
  signingKey: Uint8Array;
  log: Log;
}): GatewayOptions["platform"] {
  const digest = (key: string | null): Buffer => Buffer.from(sha256Hex(key ?? ""));
  const expected = digest(administratorKey(signingKey));
  async function answer(request: Request): Promise<Response> {
    if (!timingSafeEqual(digest(request.headers.get(HEADER)), expected))
      throw new Problem("forbidden", "This is for the administrator.");
    const { method, args } = validated(call, await readJson(request, { bytes: MB }));
    return Response.json(await Reflect.apply(administration[method], administration, args));
  }
  return (request, pathname) =>
    pathname === PATH
      ? answer(request).catch((error) => problemResponse(toldProblem(error, log)))
      : undefined;
}

export function remoteAdministration(server: string, signingKey: Uint8Array): Administration {
  const client = new ApiClient({
    server,
    credentials: async () => ({ headers: { [HEADER]: administratorKey(signingKey) } }),
  });
  const remote =
    (method: (typeof methods)[number]) =>
    <Result>(...args: unknown[]): Promise<Result> =>
      client.json({ method: "POST", path: PATH, json: { method, args } });
  return Object.fromEntries(methods.map((method) => [method, remote(method)])) as Record<
    (typeof methods)[number],
    ReturnType<typeof remote>
  >;
}
