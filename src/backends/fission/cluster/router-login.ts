import { unverifiedClaims } from "#support/issuer.ts";
import { parseJson } from "#support/json.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { Endpoint } from "./endpoint.ts";

export interface RouterAccount {
  username: string;
  password: string;
}

/** Keeps a token for a router that has authentication on, and renews it halfway through its life. */
export class RouterLogin {
  #token?: Promise<string>;
  #renewAt = 0;

  constructor(
    private readonly router: Endpoint,
    private readonly account: RouterAccount,
  ) {}

  async authorization(): Promise<string> {
    if (!this.#token || Date.now() >= this.#renewAt) {
      this.#renewAt = Number.POSITIVE_INFINITY;
      this.#token = this.#logIn().catch((error) => {
        this.#renewAt = 0;
        throw error;
      });
    }
    return `Bearer ${await this.#token}`;
  }

  async #logIn(): Promise<string> {
    const body = Buffer.from(JSON.stringify(this.account));
    const response = await this.router.fetch({
      method: "POST",
      path: "/auth/login",
      headers: { "content-type": "application/json" },
      body,
    });
    const { accesstoken } = Object(parseJson(await response.text()));
    if (typeof accesstoken !== "string") {
      const cause =
        response.status === 404
          ? say("router_without_authentication")
          : say("it_answered", { status: response.status });
      throw new Problem("unavailable", coded("router_login_failed", { user: this.account.username, cause }));
    }
    const lifeMs = Number(unverifiedClaims(accesstoken).exp) * 1000 - Date.now();
    this.#renewAt = Date.now() + (lifeMs > 0 ? lifeMs / 2 : 10_000);
    return accesstoken;
  }
}
