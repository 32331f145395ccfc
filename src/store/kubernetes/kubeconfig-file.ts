import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { isRecord, parseJson } from "#support/json.ts";
import { Problem, systemCodeOf } from "#support/problem.ts";
import { mapRecord, pickBy } from "#support/records.ts";
import type { Cluster, User } from "./access.ts";

export interface Context {
  cluster?: string;
  user?: string;
  namespace?: string;
}

/** One file, with its paths made absolute. */
export interface Kubeconfig {
  currentContext?: string;
  clusters: Map<string, Cluster>;
  users: Map<string, User>;
  contexts: Map<string, Context>;
}

// This table replaces zod, which would add its load time to every launch of a provider.
type Shape = "string" | "boolean" | "path" | "command" | "base64" | "any" | [Shape] | Fields;
type Fields = { [field: string]: Shape };

const cluster: Fields = {
  server: "string",
  "certificate-authority": "path",
  "certificate-authority-data": "base64",
  "insecure-skip-tls-verify": "boolean",
  "tls-server-name": "string",
  "proxy-url": "string",
  extensions: [{ name: "string", extension: "any" }],
};

const user: Fields = {
  token: "string",
  tokenFile: "path",
  username: "string",
  password: "string",
  "client-certificate": "path",
  "client-certificate-data": "base64",
  "client-key": "path",
  "client-key-data": "base64",
  exec: {
    apiVersion: "string",
    command: "command",
    args: ["string"],
    env: [{ name: "string", value: "string" }],
    installHint: "string",
    interactiveMode: "string",
    provideClusterInfo: "boolean",
  },
  "auth-provider": {},
  as: "string",
  "as-uid": "string",
  "as-groups": ["string"],
  "as-user-extra": "any",
};

const file: Fields = {
  "current-context": "string",
  clusters: [{ name: "string", cluster }],
  users: [{ name: "string", user }],
  contexts: [{ name: "string", context: { cluster: "string", user: "string", namespace: "string" } }],
};

interface Contents {
  "current-context"?: string;
  clusters?: { name?: string; cluster?: Cluster }[];
  users?: { name?: string; user?: User }[];
  contexts?: { name?: string; context?: Context }[];
}

// kubectl reads YAML 1.1, in which these are booleans too.
const YES = /^(y|yes|on)$/i;
const NO = /^(n|no|off)$/i;

/** Gives undefined if there is no such file. An error names the field that is wrong, and never its value. */
export async function readKubeconfig(path: string): Promise<Kubeconfig | undefined> {
  let bytes: Uint8Array;
  try {
    bytes = await readFile(path);
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT") return undefined;
    throw new Problem("invalid", `Cannot read the kubeconfig ${path} (${systemCodeOf(error)}).`);
  }
  return new Reader(path).read(decode(bytes));
}

/** PowerShell's `>` writes UTF-16. Either way the byte order mark is dropped. */
function decode(bytes: Uint8Array): string {
  const isLittleEndian = bytes[0] === 0xff && bytes[1] === 0xfe;
  const isBigEndian = bytes[0] === 0xfe && bytes[1] === 0xff;
  if (!isLittleEndian && !isBigEndian) return new TextDecoder().decode(bytes);
  const units = Buffer.from(bytes.subarray(2, bytes.length - (bytes.length % 2)));
  return (isBigEndian ? units.swap16() : units).toString("utf16le");
}

class Reader {
  constructor(private readonly path: string) {}

  read(text: string): Kubeconfig {
    const contents: Contents = this.#fields(this.#parse(text) ?? {}, file, "");
    return {
      currentContext: contents["current-context"] || undefined,
      clusters: this.#byName(contents.clusters, "cluster"),
      users: this.#byName(contents.users, "user"),
      contexts: this.#byName(contents.contexts, "context"),
    };
  }

  #parse(text: string): unknown {
    try {
      const parsed = parseJson(text) ?? Bun.YAML.parse(text);
      // A stray `---` makes a second, empty document.
      const documents = Array.isArray(parsed) ? parsed.filter((document) => document !== null) : [parsed];
      return documents.length > 1 ? documents : documents[0];
    } catch {
      // The parser's own message may quote the file.
      throw this.#malformed("it is neither YAML nor JSON. `kubectl config view` names the line");
    }
  }

  #byName<Key extends string, T extends object>(
    entries: ({ name?: string } & { [key in Key]?: T })[] | undefined,
    key: Key,
  ): Map<string, Partial<T>> {
    const named = new Map<string, Partial<T>>();
    for (const entry of entries ?? []) {
      const name = entry.name ?? "";
      if (named.has(name)) throw this.#malformed(`it has the ${key} "${name}" twice`);
      named.set(name, entry[key] ?? {});
    }
    return named;
  }

  #fields(value: unknown, fields: Fields, at: string): object {
    if (!isRecord(value)) throw this.#malformed(`${at || "its content"} must be one mapping`);
    const present = pickBy(value, (it, name) => it !== null && Object.hasOwn(fields, name));
    return mapRecord(present, (it, name) =>
      this.#value(it, fields[name] ?? "any", at ? `${at}.${name}` : name),
    );
  }

  #value(value: unknown, shape: Shape, at: string): unknown {
    if (shape === "any") return value;
    if (shape === "boolean") return this.#boolean(value, at);
    if (typeof shape === "string") return this.#text(value, shape, at);
    if (!Array.isArray(shape)) return this.#fields(value, shape, at);
    if (!Array.isArray(value)) throw this.#malformed(`${at} must be a list`);
    return value.map((item, index) => this.#value(item, shape[0], `${at}[${index}]`));
  }

  #boolean(value: unknown, at: string): boolean {
    if (value === true || YES.test(String(value))) return true;
    if (value === false || NO.test(String(value))) return false;
    throw this.#malformed(`${at} must be true or false`);
  }

  #text(value: unknown, shape: Shape, at: string): string {
    if (typeof value !== "string") throw this.#malformed(`${at} must be a string; put it in quotes`);
    if (shape === "base64") {
      if (!/^[\w+/=\s-]*$/.test(value) || value.includes("-----"))
        throw this.#malformed(`${at} must be base64`);
      return Buffer.from(value, "base64").toString();
    }
    // A command without a slash is looked for on PATH.
    const isPath = shape === "path" || (shape === "command" && /[\\/]/.test(value));
    return isPath && value !== "" ? resolve(dirname(this.path), value) : value;
  }

  #malformed(reason: string): Problem {
    return new Problem("invalid", `The kubeconfig ${this.path} is malformed: ${reason}.`);
  }
}
