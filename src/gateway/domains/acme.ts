import { X509Certificate } from "node:crypto";
import { axios, Client, crypto as keys } from "acme-client";
import { type Secret, Secrets } from "#store/core-kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { ObjectStore } from "#store/store.ts";
import { ensure, modify } from "#store/writes.ts";
import { backoff, once } from "#support/async.ts";
import type { Log } from "#support/log.ts";
import { say } from "#support/messages/index.ts";
import { isProblem, messageOf, systemCodeOf } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { CertificateStatus, Certificates } from "./certificates.ts";
import type { Dns } from "./dns.ts";
import { objectNameOf } from "./record.ts";

export interface AcmeOptions {
  directoryUrl: string;
  email?: string;
  store: ObjectStore;
  /** The platform's own namespace, which holds the account's key and the certificates as Secrets. */
  home: string;
  dns: Dns;
  urlAt(host: string): string;
  /** Called with all valid certificates, at the start and after each new one. */
  onChange(certificates: Certificate[]): void;
  log: Log;
}

export interface Certificate {
  host: string;
  /** Both are PEM. The certificate is followed by its chain. */
  key: string;
  cert: string;
  expiry: number;
  renewAt: number;
}

interface Failure {
  count: number;
  message: string;
  retryAt: number;
}

const CHALLENGE_PATH = "/.well-known/acme-challenge/";
/** Let's Encrypt allows five failed validations of a host in an hour. */
const FIRST_RETRY_MS = 150_000;
const LONGEST_RETRY_MS = 6 * 3_600_000;
/** A timer does not count the time that a machine is suspended. */
const LONGEST_WAIT_MS = 3_600_000;
const REQUEST_MS = 30_000;

// The library would wait without end for an answer, and in silence for as long as a rate limit says.
axios.defaults.timeout = REQUEST_MS;
Object.assign(Reflect.get(axios.defaults, "acmeSettings"), { retryMaxAttempts: 0 });

/**
 * Gets and renews certificates by ACME's HTTP-01 challenge. One that is no longer needed is kept until it expires,
 * so that adding a host again costs nothing of the authority's limits.
 */
export class AcmeCertificates implements Certificates {
  readonly #certificates = new Map<string, Certificate>();
  readonly #failures = new Map<string, Failure>();
  readonly #challenges = new Map<string, string>();
  readonly #client = once(() => this.#register());
  /** Certificates of another authority, such as one for staging, are not used. */
  readonly #authority: string;

  private constructor(private readonly options: AcmeOptions) {
    this.#authority = sha256Hex(options.directoryUrl).slice(0, 16);
  }

  static async open(options: AcmeOptions): Promise<AcmeCertificates> {
    const { store, home } = options;
    const self = new AcmeCertificates(options);
    const { items } = await store.list(Secrets, {
      namespace: home,
      labels: { [labels.authority]: self.#authority },
    });
    for (const secret of items) {
      const certificate = certificateOf(
        textIn(secret, "host"),
        textIn(secret, "tls.key"),
        textIn(secret, "tls.crt"),
      );
      if (certificate.expiry > Date.now()) self.#certificates.set(certificate.host, certificate);
      else await store.delete(Secrets, secret.metadata);
    }
    self.#announce();
    return self;
  }

  has(host: string): boolean {
    return (this.#certificates.get(host)?.expiry ?? 0) > Date.now();
  }

  /** The answer to the authority's check, if the path is that of a challenge under way. */
  challengeAt(pathname: string): string | undefined {
    return this.#challenges.get(pathname);
  }

  async ensure(host: string): Promise<CertificateStatus> {
    const dueAt = (): number =>
      Math.max(this.#certificates.get(host)?.renewAt ?? 0, this.#failures.get(host)?.retryAt ?? 0);
    const obstacle = dueAt() <= Date.now() ? await this.#renew(host) : undefined;
    const cause = obstacle ?? this.#failures.get(host)?.message;
    const expiry = this.#certificates.get(host)?.expiry ?? 0;
    const validMs = expiry - Date.now();
    const waitMs = Math.min(dueAt() - Date.now(), validMs > 0 ? validMs : LONGEST_WAIT_MS, LONGEST_WAIT_MS);
    const againInMs = obstacle ? undefined : waitMs;
    if (validMs <= 0) return { message: cause, againInMs };
    const message = cause && say("certificate_not_renewed", { cause });
    return { url: this.options.urlAt(host), expiresAt: new Date(expiry).toISOString(), message, againInMs };
  }

  /** Returns what keeps the authority from being asked at all, if anything does. */
  async #renew(host: string): Promise<string | undefined> {
    const { dns, log } = this.options;
    try {
      if (!(await dns.hasAddress(host))) return say("domain_awaits_address", { host });
      await this.#save(await this.#order(host));
      this.#failures.delete(host);
      log.info({ host }, "Got a certificate");
    } catch (error) {
      if (isProblem(error)) return error.message;
      const count = (this.#failures.get(host)?.count ?? 0) + 1;
      const retryAt = Date.now() + backoff(count, FIRST_RETRY_MS, LONGEST_RETRY_MS);
      const next = say("next_try_at", { time: new Date(retryAt).toISOString() });
      const message = say("certificate_not_issued", { cause: messageOf(error).replace(/\.?$/, "."), next });
      this.#failures.set(host, { count, retryAt, message });
      log.warn({ host, cause: messageOf(error) }, "Could not get a certificate");
    }
    return undefined;
  }

  async #order(host: string): Promise<Certificate> {
    // The library loses the cause of a connection that fails.
    const directory = await fetch(this.options.directoryUrl, {
      signal: AbortSignal.timeout(REQUEST_MS),
    }).catch((error) => {
      throw new Error(say("authority_unreachable", { cause: systemCodeOf(error) ?? messageOf(error) }));
    });
    await directory.arrayBuffer();
    const client = await this.#client();
    const [key, csr] = await keys.createCsr({ altNames: [host] }, await keys.createPrivateEcdsaKey());
    const cert = await client.auto({
      csr,
      challengePriority: ["http-01"],
      // A machine behind NAT often cannot reach its own public address.
      skipChallengeVerification: true,
      challengeCreateFn: async (_, { token }, answer) => this.#challenges.set(CHALLENGE_PATH + token, answer),
      challengeRemoveFn: async (_, { token }) => this.#challenges.delete(CHALLENGE_PATH + token),
    });
    return certificateOf(host, key.toString(), cert);
  }

  async #register(): Promise<Client> {
    const { directoryUrl, email, store, home } = this.options;
    const account = await ensure(store, Secrets, {
      metadata: {
        namespace: home,
        name: `acme-account-${this.#authority}`,
        labels: { [labels.madeBy]: PLATFORM },
      },
      data: encoded({ key: (await keys.createPrivateEcdsaKey()).toString() }),
    });
    const client = new Client({
      directoryUrl,
      accountKey: textIn(account, "key"),
      backoffMin: 500,
      backoffMax: 10_000,
    });
    await client.createAccount({
      termsOfServiceAgreed: true,
      contact: email ? [`mailto:${email}`] : undefined,
    });
    return client;
  }

  async #save(certificate: Certificate): Promise<void> {
    const { store, home } = this.options;
    const { host, key, cert } = certificate;
    const marks = { [labels.madeBy]: PLATFORM, [labels.authority]: this.#authority };
    const metadata = { namespace: home, name: objectNameOf("certificate", host), labels: marks };
    const data = encoded({ host, "tls.key": key, "tls.crt": cert });
    await ensure(store, Secrets, { metadata, data });
    await modify(store, Secrets, metadata, (secret) => {
      secret.metadata.labels = marks;
      secret.data = data;
    });
    this.#certificates.set(host, certificate);
    this.#announce();
  }

  #announce(): void {
    this.options.onChange([...this.#certificates.values()].filter(({ host }) => this.has(host)));
  }
}

/** It is renewed when a third of its life is left. */
function certificateOf(host: string, key: string, cert: string): Certificate {
  const { validFrom, validTo } = new X509Certificate(cert);
  const [start, expiry] = [Date.parse(validFrom), Date.parse(validTo)];
  return { host, key, cert, expiry, renewAt: expiry - (expiry - start) / 3 };
}

function textIn({ data }: Secret, key: string): string {
  return Buffer.from(data?.[key] ?? "", "base64").toString();
}

function encoded(texts: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString("base64")]),
  );
}
