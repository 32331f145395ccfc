/** A shorter value is no secret, and hiding it would make the log unreadable. */
const SHORTEST = 4;

/** The forms in which a tool may print a value, or the secret part of it. */
export function spellingsOf(value: string): string[] {
  const logins = [...value.matchAll(/:\/\/([^/\s]+)@/g)].map(([, login = ""]) => login);
  // A login without a password is a token.
  const passwords = logins.map((login) => login.slice(login.indexOf(":") + 1));
  const parts = [value, ...value.split(/[\r\n]+/), ...logins, ...passwords].map((part) => part.trim());
  const spellings = [...parts, ...parts.map(decoded)]
    .filter((part) => part.length >= SHORTEST)
    .flatMap((part) => [
      part,
      encodeURIComponent(Buffer.from(part).toString()),
      JSON.stringify(part).slice(1, -1),
      Buffer.from(part).toString("base64"),
    ]);
  return [...new Set(spellings)];
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function redactor(values: string[]): (text: string) => string {
  const spellings = values.flatMap(spellingsOf).sort((a, b) => b.length - a.length);
  return (text) => spellings.reduce((redacted, spelling) => redacted.replaceAll(spelling, "***"), text);
}
