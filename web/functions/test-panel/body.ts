import type { TestInvokeResult } from "#web/api/types.ts";
import { fromBase64 } from "#web/shell/bytes.ts";

/** Text has no control characters but these: backspace to carriage return, the bell and escape. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: These are what it looks for.
const NOT_TEXT = /[\x00-\x06\x0e-\x1a\x1c-\x1f]/;

export interface Body {
  bytes: Uint8Array<ArrayBuffer>;
  /** Without its parameters, such as `image/png`. */
  type: string;
  /** Missing if the bytes are not text. */
  text?: string;
}

export function bodyOf(result: Pick<TestInvokeResult, "response_raw" | "response_base64" | "headers">): Body {
  const { response_raw, response_base64, headers } = result;
  const bytes = response_base64 ? fromBase64(response_base64) : new TextEncoder().encode(response_raw);
  const declared = headers["content-type"] ?? "";
  const text = decoded(bytes, /;\s*charset="?([\w-]+)/i.exec(declared)?.[1]);
  return {
    bytes,
    type: declared.replace(/;.*/, "").trim().toLowerCase(),
    text: text === undefined || NOT_TEXT.test(text) ? undefined : text,
  };
}

function decoded(bytes: Uint8Array, charset = "utf-8"): string | undefined {
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    // The charset may be wrong or unknown.
    return charset === "utf-8" ? undefined : decoded(bytes);
  }
}

/** The name that the response gives its file, or else one with an extension that suits its type. */
export function fileNameOf(name: string, { type, text }: Body, disposition = ""): string {
  const given = /filename="?([^";]+)/i.exec(disposition)?.[1];
  const extension = /^[a-z]+\/(?!plain$)([a-z\d]{2,5})(\+xml)?$/.exec(type)?.[1];
  return given ?? `${name}-response.${extension ?? (text === undefined ? "bin" : "txt")}`;
}
