// All that the command line prints goes through here, since users choose much of it: subjects, names and errors.

/** These steer a terminal, or change the order in which it shows a line. */
const CONTROLS = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

/** For text that must stay on one line, and show all that is in it. */
export function printable(text: string | number): string {
  return String(text).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, "?");
}

/** A result may be a function's answer or its log, so a pipe gets it unchanged. */
export function harmless(text: string): string {
  return process.stdout.isTTY ? withoutControls(text) : text;
}

/** Prints a result. */
export function say(text: string): void {
  console.log(harmless(text));
}

/** Prints progress, a warning or an error. These are read by people even when piped, as in a CI log. */
export function tell(message: string): void {
  console.error(withoutControls(message));
}

/** `JSON.stringify` escapes only the controls below U+0020. */
export function sayJson(data: unknown, indent?: number): void {
  const escaped = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
  console.log(JSON.stringify(data, null, indent).replace(CONTROLS, escaped));
}

function withoutControls(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(CONTROLS, "\uFFFD");
}
