import { pathOf } from "#web/api/queries.ts";
import { useDraft } from "#web/shell/drafts.ts";
import type { TypedRequest } from "./call.ts";

const BLANK: TypedRequest = { method: "GET", path: "/", headers: "", body: "", version: "", isAsync: false };

/** A header's name or value that suggests a credential. */
const SECRET = /auth|bearer|cookie|credential|hmac|jwt|key|pass|secret|session|sign|sless_|token/i;

interface Typing {
  typed: TypedRequest;
  /** Whether some headers are kept only in this page's memory. */
  hasSecrets: boolean;
  change(fields: Partial<TypedRequest>): void;
}

/** The request is a draft, but no header that may hold a token goes to the browser's storage. */
export function useTypedRequest(name: string): Typing {
  const page = pathOf(name, "/code");
  const [stored = BLANK, store] = useDraft<TypedRequest>(`${page} test request`, { isScratch: true });
  const [secret, keepSecret] = useDraft<string>(`${page} test headers`, { isScratch: true, isSecret: true });
  function change(fields: Partial<TypedRequest>): void {
    const { headers } = fields;
    if (headers !== undefined) keepSecret(SECRET.test(headers) ? headers : undefined);
    const plain = headers?.split("\n").filter((line) => !SECRET.test(line));
    store((before = BLANK) => ({ ...before, ...fields, headers: plain?.join("\n") ?? before.headers }));
  }
  return {
    typed: { ...stored, headers: secret ?? stored.headers },
    hasSecrets: secret !== undefined,
    change,
  };
}
