// Any write to a Function, or to a Secret that one mounts, makes Fission replace its pods. So what adoption
// has to say about them is kept on the Namespace.

import { z } from "zod";
import { annotations, expiryOf, isRemoving, isSimple } from "#store/labels.ts";
import type { ApiObject } from "#store/store.ts";
import { parseJson } from "#support/json.ts";
import { memoize } from "#support/memoize.ts";

const adoption = z.object({
  /** The annotation in which the earlier tool kept a Function's expiry time. */
  expiryAnnotation: z.string().optional(),
  /** The uids of the Secrets and ConfigMaps that are the tenant's, though no label says so. */
  owned: z.array(z.string()).default([]),
});

export type Adoption = z.infer<typeof adoption>;

/** Every call of a function asks, and an informer never edits its objects. */
export const adoptionIn = memoize((namespace: ApiObject): Adoption | undefined => {
  const text = namespace.metadata.annotations?.[annotations.adoption];
  return text ? adoption.safeParse(parseJson(text)).data : undefined;
});

/** Reads RFC 3339 or Unix seconds, and nothing else: a guess could delete a function. */
export function parseExpiry(text: string): number | undefined {
  if (/^\d{10}$/.test(text)) return Number(text) * 1000;
  const isTimestamp = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(text);
  return (isTimestamp && Date.parse(text)) || undefined;
}

/** Like `expiryOf`, but a plain Function goes by the earlier tool's annotation. */
export function adoptedExpiryOf(fn: ApiObject, { expiryAnnotation }: Partial<Adoption> = {}): number {
  const text =
    expiryAnnotation && !isSimple(fn) && !isRemoving(fn) && fn.metadata.annotations?.[expiryAnnotation];
  return (text && parseExpiry(text)) || expiryOf(fn);
}
