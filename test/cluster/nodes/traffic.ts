import { callOverHttp, isUnsent } from "#invocation/http-call.ts";
import type { Tenant } from "#test/server.ts";

export interface Outcome {
  began: number;
  ended: number;
  /** 0 if there was no answer. */
  status: number;
  body: object;
}

/**
 * The Service leads to a lost server until Kubernetes gives its node up. So this does what an Ingress controller does: it
 * tries again when it gets no connection, and never repeats a request that it has sent.
 */
export async function viaProxy(tenant: Tenant, route: string, fields: object = {}): Promise<Outcome> {
  const [method, path] = route.split(" ");
  const began = performance.now();
  const headers = new Map(Object.entries({ ...tenant.authorization, "content-type": "application/json" }));
  const body = Buffer.from(JSON.stringify(fields));
  for (;;) {
    try {
      const { response } = await callOverHttp(new URL(tenant.server.url + path), {
        method,
        path,
        headers,
        body,
      });
      return { began, status: response.status, body: await response.json(), ended: performance.now() };
    } catch (error) {
      if (!isUnsent(error))
        return { began, status: 0, body: { error: String(error) }, ended: performance.now() };
      await Bun.sleep(50);
    }
  }
}

export const isSuccess = ({ status }: Outcome) => status >= 200 && status < 300;
export const failures = (outcomes: Outcome[]) => outcomes.filter((outcome) => !isSuccess(outcome));
export const after = (time: number, outcomes: Outcome[]) => outcomes.filter(({ began }) => began > time);

/** A busy machine would otherwise never catch up. */
const MOST_UNDER_WAY = 8;

/** Starts requests at a steady rate, whether or not the earlier ones have ended, as real callers do. */
export class Traffic {
  readonly #timers: Timer[] = [];
  readonly #pending: Promise<unknown>[] = [];

  /** The list grows as requests end. */
  every<T>(intervalMs: number, send: (index: number) => Promise<T>): T[] {
    const outcomes: T[] = [];
    let index = 0;
    const start = () =>
      index - outcomes.length < MOST_UNDER_WAY &&
      this.#pending.push(send(index++).then((outcome) => outcomes.push(outcome)));
    this.#timers.push(setInterval(start, intervalMs));
    return outcomes;
  }

  async stop() {
    this[Symbol.dispose]();
    await Promise.all(this.#pending);
  }

  [Symbol.dispose]() {
    for (const timer of this.#timers) clearInterval(timer);
  }
}
