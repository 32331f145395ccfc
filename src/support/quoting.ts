/** One word for a POSIX shell, whatever is in it. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** Lines of shell that set these variables, whose names must be valid. `keyword` may be `export `. */
export function shellAssignments(values: Record<string, string | number>, keyword = ""): string {
  return Object.entries(values)
    .map(([name, value]) => `${keyword}${name}=${shellWord(String(value))}\n`)
    .join("");
}

/** A quoted HCL string that stays text: nothing in it is interpolated. */
export function hclString(text: string): string {
  const quoted = JSON.stringify(text).replace(
    /\\./g,
    (pair) => ({ "\\b": "\\u0008", "\\f": "\\u000c" })[pair] ?? pair,
  );
  return quoted.replace(/[$%](?=\{)/g, "$&$&");
}

/** Masks secrets in a function's error message. */
export function withoutSecrets(text: string, secrets: string[]): string {
  return secrets
    .filter((value) => value.length >= 4)
    .reduce((told, secret) => told.replaceAll(secret, "(secret)"), text);
}

/** A command that was typed on Windows, whose carriage returns a shell would take for part of a word. */
export function withUnixLines(command: string): string {
  return command.replaceAll("\r\n", "\n");
}
