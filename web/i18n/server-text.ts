import { english, type MessageCode } from "#support/messages/catalogue.ts";
import { inEnglish, type Message } from "#support/messages/index.ts";
import { literalsOf } from "#support/messages/template.ts";
import { locale } from "./index.ts";
import { translateMessage, translateText } from "./translate.ts";

const language = locale === "ru" ? "ru" : "en";

/** A text of the server's, in the console's language. A tool's output and a user's text stay as they came. */
export function inLocale(text: string): string {
  return translateText(text, language);
}

/** What the platform itself writes to a function's log. */
const LOGGED: MessageCode[] = [
  "function_did_not_load",
  "node_did_not_load_at",
  "lines_dropped",
  "network_changed",
  "on_failure_not_called",
  "server_ended",
  "server_stopped_listening",
];
const loggedOpenings = LOGGED.map((code) => literalsOf(english[code])[0] ?? "");

/** What the function printed stays as it came, even if it reads like a message of ours. */
export function logLineInLocale(line: string): string {
  return loggedOpenings.some((opening) => line.startsWith(opening)) ? inLocale(line) : line;
}

/** An answer of the API is translated by its codes, and any other error by its text. */
export function errorText(error: Error & { body?: object }): string {
  const { details }: { details?: Message[] } = error.body ?? {};
  // A server of another release may have other messages than this page.
  return Array.isArray(details) && details.every(isKnown) && inEnglish(details) === error.message
    ? details.map((message) => translateMessage(message, language)).join("; ")
    : inLocale(error.message);
}

function isKnown(message: Message | string): boolean {
  if (typeof message === "string") return true;
  return Object.hasOwn(english, message.code) && Object.values(message.params).every(isKnown);
}
