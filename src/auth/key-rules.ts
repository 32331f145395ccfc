// What a request for a key may hold. The API and the provider both check it.

import { holdsCredential } from "#support/credentials.ts";
import { parseDuration } from "#support/duration.ts";
import { say } from "#support/messages/index.ts";

export const MOST_KEY_FUNCTIONS = 100;

const LONGEST_LIFETIME_MS = 3650 * 86_400_000;

export function validateKeyName(name: string): string | undefined {
  if (holdsCredential(name)) return say("key_name_holds_key");
  return /^[^\p{C}\s]([^\p{C}]{0,62}[^\p{C}\s])?$/u.test(name) ? undefined : say("bad_key_name");
}

export function validateKeyLifetime(text: string): string | undefined {
  const milliseconds = parseDuration(text) ?? 0;
  return milliseconds >= 1000 && milliseconds <= LONGEST_LIFETIME_MS
    ? undefined
    : say("key_lifetime_out_of_range");
}
