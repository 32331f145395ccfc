import { z } from "zod";
import { validated } from "#support/validation.ts";
import { json } from "./openapi.ts";
import { readOptionalJson } from "./requests.ts";

const request = z.strictObject({
  version: z
    .number()
    .int()
    .min(1)
    .optional()
    .describe("The one before the version that serves, unless given."),
});

export const rollbackBody = { body: { content: json(request).content } };

/** The number of the version that a rollback asks for, in a body that may be left out. */
export async function versionAskedIn(received: Request): Promise<number | undefined> {
  return validated(request, await readOptionalJson(received, { bytes: 1024 }), "bad_request").version;
}
