// Apart from `adapter.ts`, which the build scripts bundle and which must therefore not import the catalogue.

import { say } from "#support/messages/index.ts";
import type { LoadError } from "./adapter.ts";

/** For the function's owner, such as "main.py, line 3: SyntaxError: invalid syntax". */
export function describeLoadError({ file, line, message }: LoadError): string {
  if (file === undefined) return message;
  return line === undefined ? `${file}: ${message}` : say("fault_at_line", { file, line, cause: message });
}
