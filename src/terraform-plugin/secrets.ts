import { isAttribute, membersOf, type Type } from "./schema.ts";
import type { Value } from "./value.ts";

const MASK = "(sensitive value)";
/** From this length on, a match is no coincidence. */
const DISTINCTIVE = 8;
/** A shorter secret, such as "1" or "on", is likely to occur in a message by chance, even as a whole word. */
const WORDLIKE = 4;

/** The sensitive values seen so far, to be kept out of diagnostics. */
export class Secrets {
  readonly #spellings = new Set<string>();

  /** Records a secret, and the encodings in which an API's error may repeat it. */
  readonly add = (secret: string): void => {
    const text = secret.trim();
    if (text === "") return;
    this.#spellings.add(text).add(JSON.stringify(text).slice(1, -1));
    if (text.length < WORDLIKE) return;
    this.#spellings.add(encodeURIComponent(text.toWellFormed())).add(Buffer.from(secret).toString("base64"));
  };

  /** Remembers every string and number under a sensitive attribute. Map keys stay readable. */
  collect(type: Type, value: Value, withinSensitive = false): void {
    const sensitive = withinSensitive || (isAttribute(type) && type.sensitive);
    if (sensitive && ["string", "number", "bigint"].includes(typeof value)) this.add(String(value));
    for (const member of membersOf(type, value)) this.collect(member.type, member.value, sensitive);
  }

  scrub(text: string): string {
    // All matches are marked before any is masked, so that overlapping secrets are fully hidden.
    const hidden = new Uint8Array(text.length);
    for (const secret of this.#spellings) {
      for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + 1)) {
        const end = at + secret.length;
        if (shouldMask(secret, text[at - 1] ?? "", text[end] ?? "")) hidden.fill(1, at, end);
      }
    }
    const show = (unit: string, at: number): string => (!hidden[at] ? unit : hidden[at - 1] ? "" : MASK);
    return text.split("").map(show).join("");
  }
}

function shouldMask(secret: string, before: string, after: string): boolean {
  if (secret.length >= DISTINCTIVE) return true;
  if (secret.length >= WORDLIKE) return !/\w/.test(before + after);
  return before === after && /["'`]/.test(before);
}
