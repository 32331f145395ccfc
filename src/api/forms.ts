// Uploads, which are read and parsed without stalling the thread that serves calls.

import { joined, task } from "#bundle/index.ts";
import { readChunks, type SizeLimit } from "#support/bodies.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

/** A field's text, or a file's bytes. */
export type FormValue = string | Uint8Array;
export type Form = [name: string, value: FormValue][];

export function isForm(request: Request): boolean {
  return request.headers.get("content-type")?.startsWith("multipart/form-data") ?? false;
}

/** Like `readBody`, for a body that may be large. */
export async function readUpload(request: Request, limit: SizeLimit): Promise<Uint8Array> {
  return joined(await readChunks(request, limit));
}

export async function readForm(request: Request, limit: SizeLimit): Promise<Form> {
  return parseForm(await readUpload(request, limit), request.headers.get("content-type") ?? "");
}

/** The first value of that name. */
export function fieldOf(form: Form, name: string): FormValue | undefined {
  return form.find(([each]) => each === name)?.[1];
}

export function textOf(value: FormValue): string {
  return typeof value === "string" ? value : new TextDecoder().decode(value);
}

const MOST_FIELDS = 1000;

const parseForm = task("parseForm", async (body: Uint8Array, type: string): Promise<Form> => {
  // Bun also takes shared memory, which the standard's types leave out.
  const form = await new Response(body as Uint8Array<ArrayBuffer>, { headers: { "content-type": type } })
    .formData()
    .catch(() => {
      throw new Problem("bad_request", coded("bad_form"));
    });
  const fields: [string, string | Blob][] = [];
  form.forEach((value, name) => void fields.push([name, value]));
  if (fields.length > MOST_FIELDS)
    throw new Problem("bad_request", coded("too_many_form_fields", { limit: MOST_FIELDS }));
  return Array.fromAsync(
    fields,
    async ([name, value]): Promise<Form[number]> => [
      name,
      typeof value === "string" ? value : await value.bytes(),
    ],
  );
});
