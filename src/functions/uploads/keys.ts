import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

/** What means the same to a file system and to S3. No part begins with a dot, so none is `..`. */
const KEY = /^[\w-][\w.-]{0,199}(\/[\w-][\w.-]{0,199}){0,4}$/;

/** Keys come from objects' specs, which whoever has the cluster's credentials can write. */
export function checkedKey(key: string): string {
  if (KEY.test(key)) return key;
  throw new Problem("invalid", `${JSON.stringify(key)} is not the key of an upload.`);
}

export function checkedPrefix(prefix: string): string {
  if (prefix.endsWith("/") && KEY.test(prefix.slice(0, -1))) return prefix;
  throw new Problem("invalid", `${JSON.stringify(prefix)} is not a prefix of uploads' keys.`);
}

export function noSuchUpload(key: string): Problem {
  return new Problem("not_found", coded("no_such_upload", { key }));
}
