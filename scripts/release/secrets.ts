import { readFileSync } from "node:fs";
import { Problem, systemCodeOf } from "#support/problem.ts";

const seen = new Set<string>();

/** From the variable, or from the file that `<name>_FILE` names. */
export function optionalSecret(name: string): string | undefined {
  const { [name]: given, [`${name}_FILE`]: path } = process.env;
  if (given && path) throw new Problem("invalid", `Set either ${name} or ${name}_FILE, not both.`);
  const value = (path ? contentOf(path, name) : given)?.replace(/\r?\n$/, "");
  if (!value) return undefined;
  seen.add(value);
  return value;
}

export function secret(name: string): string {
  const value = optionalSecret(name);
  if (!value) throw new Problem("invalid", `Set ${name}, or name a file that holds it in ${name}_FILE.`);
  return value;
}

/** For text that quotes a server or a library, either of which may repeat what it was given. */
export function withoutSecrets(text: string): string {
  return [...seen].reduce((rest, value) => rest.replaceAll(value, "(hidden)"), text);
}

function contentOf(path: string, name: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    // The path is left out: it may be the secret itself, put in the wrong variable.
    throw new Problem("invalid", `The file that ${name}_FILE names cannot be read (${systemCodeOf(error)}).`);
  }
}

/** An address from the command line, where credentials do not belong. */
export function plainUrl(text: string, what: string): URL {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Problem("invalid", `${what} must be an http(s) URL.`);
  if (url.username || url.password || url.search) {
    throw new Problem(
      "invalid",
      `${what} must have no user, password or query. See docs/development/releasing.md.`,
    );
  }
  return url;
}
