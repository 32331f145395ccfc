import {
  type CryptoKey,
  createLocalJWKSet,
  createRemoteJWKSet,
  errors,
  type JWSHeaderParameters,
} from "jose";
import type { Log } from "#support/log.ts";
import { coded } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";

/** How long keys are used before they are fetched again, and so how long a removed one works. */
const CACHE_MS = 300_000;
/** The minimum time between fetches. Anybody can trigger a fetch with an unknown key id. */
const COOLDOWN_MS = 10_000;
/** How long after their last fetch keys still work while the provider is down. */
const OUTAGE_MS = 3_600_000;
const RETRY_MS = 2000;

/** An identity provider's published keys, kept through rotation and short outages. */
export class SigningKeys {
  #keys: (header: JWSHeaderParameters) => Promise<CryptoKey> = createLocalJWKSet({ keys: [] });
  #fetchedAt = -Infinity;
  #nextFetchAt = -Infinity;
  #fetching?: Promise<void>;
  #down = false;

  constructor(
    private readonly locate: () => Promise<string>,
    private readonly log: Log,
  ) {}

  async keyFor(header: JWSHeaderParameters): Promise<CryptoKey> {
    if (this.#olderThan(CACHE_MS)) {
      const refreshed = this.#refresh();
      // While the provider is down and the cached keys are still usable, the refresh runs in the background.
      if (!this.#down || this.#olderThan(OUTAGE_MS)) await refreshed;
      if (this.#down && this.#olderThan(OUTAGE_MS)) throw unavailable();
    }
    try {
      return await this.#keys(header);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      await this.#refresh();
      if (this.#down) throw unavailable();
      return this.#keys(header);
    }
  }

  #olderThan(milliseconds: number): boolean {
    return Date.now() - this.#fetchedAt >= milliseconds;
  }

  async #refresh(): Promise<void> {
    if (Date.now() < this.#nextFetchAt) return;
    this.#fetching ??= this.#fetch().finally(() => {
      this.#fetching = undefined;
    });
    await this.#fetching;
  }

  async #fetch(): Promise<void> {
    try {
      const url = new URL(await this.locate());
      // jose's own refresh is off, because it has no grace period and no cool-down after a failure.
      const keys = createRemoteJWKSet(url, { cacheMaxAge: Infinity, cooldownDuration: Infinity });
      await keys.reload();
      this.#keys = keys;
      this.#fetchedAt = Date.now();
      this.#down = false;
    } catch (error) {
      if (!this.#down) this.log.warn({ reason: messageOf(error) }, "The JWKS cannot be fetched");
      this.#down = true;
    }
    this.#nextFetchAt = Date.now() + (this.#down ? RETRY_MS : COOLDOWN_MS);
  }
}

function unavailable(): Problem {
  return new Problem("unavailable", coded("signing_keys_unavailable"));
}
