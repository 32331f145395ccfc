import { parseJson } from "#support/json.ts";
import { Problem, systemCodeOf } from "#support/problem.ts";
import type { AccessContext, Cluster, ExecPlugin } from "./access.ts";
import type { Credentials } from "./client.ts";
import { bearer, keyPair } from "./credentials.ts";

export const execApiVersions = [
  "client.authentication.k8s.io/v1",
  "client.authentication.k8s.io/v1beta1",
] as const;

/** Long enough to sign in through a browser. */
const TIMEOUT_MS = 5 * 60_000;
const MAX_STDERR_LENGTH = 2000;
const SECRET_NAME = /secret|token|passw|key|credential/i;

interface Issued {
  credentials: Credentials;
  expiresAt: number;
}

interface Outcome {
  failure?: string;
  stdout: string;
  stderr: string;
}

/** Credentials from a program, kept until they expire or are refused. Concurrent callers share one run. */
export class ExecCredentials {
  #issued: Issued | undefined;
  #running: Promise<Credentials> | undefined;

  constructor(
    private readonly plugin: ExecPlugin,
    private readonly cluster: Cluster,
    private readonly context: AccessContext,
  ) {
    if (!plugin.command) throw new Problem("invalid", "The exec plugin has no command.");
    if (!execApiVersions.some((version) => version === plugin.apiVersion)) {
      throw this.#problem(`needs the apiVersion ${execApiVersions.join(" or ")}.`);
    }
    if (plugin.interactiveMode === "Always") throw this.#problem("needs a terminal, and there is none here.");
    for (const secret of secretsGivenTo(plugin)) context.onSecret(secret);
  }

  readonly get = async (refused?: Credentials): Promise<Credentials> => {
    const issued = this.#issued;
    // A late 401 for older credentials does not invalidate the current ones.
    const wasRefused = issued && refused && isSameIdentity(refused, issued.credentials);
    if (issued && !wasRefused && Date.now() < issued.expiresAt) return issued.credentials;
    this.#issued = undefined;
    this.#running ??= this.#issue().finally(() => {
      this.#running = undefined;
    });
    return this.#running;
  };

  async #issue(): Promise<Credentials> {
    const { failure, stdout, stderr } = await this.#run();
    const { kind, apiVersion, status } = Object(parseJson(stdout));
    const token = textOf(status?.token);
    const key = textOf(status?.clientKeyData);
    const refuse = (reason: string): Problem =>
      this.#problem(
        `${reason}.${quoted(stderr, [stdout.trim(), token, key, ...secretsGivenTo(this.plugin)])}`,
      );

    if (failure) throw refuse(failure);
    if (kind !== "ExecCredential" || apiVersion !== this.plugin.apiVersion) {
      throw refuse(`did not print an ExecCredential of ${this.plugin.apiVersion}`);
    }
    const headers = token ? bearer(token, this.context) : undefined;
    const tls = keyPair(textOf(status?.clientCertificateData), key, this.context);
    if (!headers && !tls) throw refuse("printed neither a token nor a certificate");
    const expiresAt = Date.parse(textOf(status?.expirationTimestamp) ?? "") || Infinity;
    this.#issued = { credentials: { headers, tls }, expiresAt };
    return this.#issued.credentials;
  }

  async #run(): Promise<Outcome> {
    const child = this.#start();
    const output = Promise.all([child.stdout.text(), child.stderr.text()]);
    const status = await child.exited;
    // The plugin's child processes may hold the pipes open after it was killed.
    if (child.signalCode) return { failure: "was stopped before it answered", stdout: "", stderr: "" };
    const [stdout, stderr] = await output;
    return { failure: status === 0 ? undefined : `failed with status ${status}`, stdout, stderr };
  }

  #start(): Bun.Subprocess<"ignore", "pipe", "pipe"> {
    const { command = "", args = [], env = [], installHint = "" } = this.plugin;
    try {
      return Bun.spawn([command, ...args], {
        env: {
          ...this.context.environment,
          ...Object.fromEntries(env.map(({ name, value = "" }) => [name, value])),
          KUBERNETES_EXEC_INFO: JSON.stringify(this.#execInfo()),
        },
        stdio: ["ignore", "pipe", "pipe"],
        timeout: TIMEOUT_MS,
        killSignal: "SIGKILL",
      });
    } catch (error) {
      const code = systemCodeOf(error);
      throw this.#problem(code === "ENOENT" ? `was not found. ${installHint}` : `cannot be run (${code}).`);
    }
  }

  #execInfo(): object {
    const {
      extensions,
      "certificate-authority-data": ca,
      "certificate-authority": _,
      ...rest
    } = this.cluster;
    const cluster = {
      ...rest,
      "certificate-authority-data": ca && Buffer.from(ca).toString("base64"),
      config: extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
    };
    const spec = { interactive: false, cluster: this.plugin.provideClusterInfo ? cluster : undefined };
    return { kind: "ExecCredential", apiVersion: this.plugin.apiVersion, spec };
  }

  #problem(reason: string): Problem {
    return new Problem("unauthorized", `The exec plugin ${this.plugin.command} ${reason}`.trim());
  }
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

function isSameIdentity(a: Credentials, b: Credentials): boolean {
  return a.headers?.authorization === b.headers?.authorization && a.tls?.cert === b.tls?.cert;
}

/** Only values with secret-like names count. Hiding a profile called `default` would garble every message. */
function secretsGivenTo({ env = [], args = [] }: ExecPlugin): string[] {
  const flags = args.flatMap((argument, index) => {
    const [, name, value = args[index + 1]] = /^(--?[\w-]+)(?:=(.*))?$/s.exec(argument) ?? [];
    return name ? [{ name, value }] : [];
  });
  return [...env, ...flags].flatMap(({ name, value }) => (value && SECRET_NAME.test(name) ? [value] : []));
}

/** Secrets are masked before the text is truncated, because part of a secret would not be recognised. */
function quoted(stderr: string, secrets: (string | undefined)[]): string {
  let text = stderr.trim();
  for (const secret of secrets) if (secret && secret.length >= 8) text = text.replaceAll(secret, "(hidden)");
  const lines = text.split("\n");
  while (lines.length > 1 && lines.join("\n").length > MAX_STDERR_LENGTH)
    lines.splice(0, Math.ceil(lines.length / 4));
  return text && ` It said:\n${lines.join("\n")}`;
}
