import { isForAudience, LOCAL_ISSUER, unverifiedClaims } from "#support/issuer.ts";
import { parseJson } from "#support/json.ts";
import type { Log } from "#support/log.ts";
import { coded, say } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { refused, type TokenVerifier } from "./authenticator.ts";

interface IdentityApiOptions {
  url: string;
  /** How long an accepted token is cached, and so how long a revoked token still works. */
  cacheMs: number;
  /** Tokens of any other issuer are refused without asking. */
  issuer?: string;
  /** Tokens that name only other audiences are refused without asking, and are passed on to functions. */
  audience?: string;
  log?: Log;
}

const SIGNED_JWT = /^[\w-]+\.[\w-]+\.[\w-]+$/;
const TIMEOUT_MS = 5000;
const MOST_TOKENS = 10_000;
const MOST_ISSUERS = 1000;

/** Asks the cloud's identity API whether a token is good. */
export class IdentityApiVerifier implements TokenVerifier {
  /** Keyed by the token's hash, oldest first. */
  readonly #acceptedUntil = new Map<string, number>();
  readonly #pending = new Map<string, Promise<void>>();
  readonly #issuers = new Set<unknown>();

  constructor(private readonly options: IdentityApiOptions) {
    if (options.issuer) this.#issuers.add(options.issuer);
  }

  async verify(token: string): Promise<string> {
    const subject = this.#subjectIfPlausible(token);
    const hash = sha256Hex(token);
    if ((this.#acceptedUntil.get(hash) ?? 0) > Date.now()) return subject;

    await this.#pending.getOrInsertComputed(hash, () =>
      this.#check(token)
        .then(() => this.#cache(hash, token))
        .finally(() => this.#pending.delete(hash)),
    );
    return subject;
  }

  recognises(token: string): boolean {
    if (this.#isForOthers(token)) return false;
    const { iss } = unverifiedClaims(token);
    return typeof iss === "string" ? this.#issuers.has(iss) : this.#acceptedUntil.has(sha256Hex(token));
  }

  #isForOthers(token: string): boolean {
    const { audience } = this.options;
    const claims = unverifiedClaims(token);
    return audience !== undefined && claims.aud !== undefined && !isForAudience(claims, audience);
  }

  /** This runs before the cache is read, so an expired token is refused even if it is cached. */
  #subjectIfPlausible(token: string): string {
    if (!isSignedJwt(token)) throw refused(say("token_not_jwt"));
    const { sub, iss, exp = Infinity } = unverifiedClaims(token);
    if (iss === LOCAL_ISSUER || (this.options.issuer && iss !== this.options.issuer))
      throw refused(say("token_of_other_provider"));
    if (this.#isForOthers(token)) throw refused(say("token_wrong_audience_claim"));
    if (typeof exp !== "number") throw refused(say("token_wrong_expiry_claim"));
    if (exp * 1000 <= Date.now()) throw refused(say("token_expired"));
    if (typeof sub !== "string" || sub === "") throw refused(say("token_without_subject"));
    return sub;
  }

  async #check(token: string): Promise<void> {
    const response = await fetch(this.options.url, {
      headers: { authorization: `Bearer ${token}` },
      // A redirect would carry the token elsewhere, and a login page answers 200.
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error) => {
      throw this.#unavailable(say("did_not_answer"), error);
    });
    // Reading to the end lets the connection be used again.
    response.arrayBuffer().catch(() => {});
    if (response.status === 401 || response.status === 403) throw refused(say("token_refused_by_api"));
    if (!response.ok) throw this.#unavailable(say("answered_status", { status: response.status }));
  }

  #cache(hash: string, token: string): void {
    this.#acceptedUntil.delete(hash);
    this.#acceptedUntil.set(hash, Date.now() + this.options.cacheMs);
    const [oldest] = this.#acceptedUntil.keys();
    if (oldest && this.#acceptedUntil.size > MOST_TOKENS) this.#acceptedUntil.delete(oldest);
    if (this.#issuers.size < MOST_ISSUERS) this.#issuers.add(unverifiedClaims(token).iss);
  }

  #unavailable(what: string, cause?: unknown): Problem {
    this.options.log?.warn({ reason: cause && messageOf(cause) }, `The identity API ${what}`);
    return new Problem("unavailable", coded("identity_api_unavailable", { cause: what }));
  }
}

function isSignedJwt(token: string): boolean {
  if (!SIGNED_JWT.test(token)) return false;
  const { alg } = Object(parseJson(Buffer.from(token.slice(0, token.indexOf(".")), "base64url").toString()));
  return typeof alg === "string" && !["", "none"].includes(alg.trim().toLowerCase());
}
