// Apart from `handler-styles.ts`, which the build scripts bundle and which must therefore not import the catalogue.

import { say } from "#support/messages/index.ts";
import type { HandlerStyle, StyleSetting } from "./handler-styles.ts";

/** Returns an error message if the language does not support the style. */
export function validateHandlerStyle(
  { name, handlerStyles: styles = ["fission"] }: { name: string; handlerStyles?: readonly HandlerStyle[] },
  style: StyleSetting = "auto",
): string | undefined {
  if (style === "auto" || styles.includes(style)) return undefined;
  return say("no_such_style", { language: name, style, choices: ["auto", ...styles].join(", ") });
}
