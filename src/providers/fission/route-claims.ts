import type { HttpTrigger } from "#backends/fission/objects/kinds.ts";
import { checkRouteIsFree, listRivals } from "#backends/fission/routes.ts";
import { formatKey } from "#store/store.ts";
import { pause } from "#support/async.ts";
import { isProblem, messageOf } from "#support/problem.ts";
import * as tf from "#terraform-plugin/index.ts";
import type { Backend } from "./backend.ts";

/** The routes that this run's resources want, for telling of a duplicate before anything is applied. */
export class RouteClaims {
  readonly #claimed = new Map<string, HttpTrigger>();
  readonly #stored = new Map<string, Promise<HttpTrigger[]>>();

  /**
   * Two resources with one route are an error. A stored trigger in the way is only a warning, since this
   * very run may be about to move or remove it; if not, the apply refuses.
   */
  async claim(
    backend: Backend,
    trigger: HttpTrigger,
    { isNew, attribute, context }: { isNew: boolean; attribute: string; context: tf.CallContext },
  ): Promise<void> {
    try {
      checkRouteIsFree(trigger, [...this.#claimed.values()]);
    } catch (error) {
      throw new tf.DiagnosticError("Duplicate route", messageOf(error), attribute);
    }
    this.#claimed.set(formatKey(trigger.metadata), trigger);
    if (!isNew) return;

    const { namespace } = trigger.metadata;
    if (!this.#stored.has(namespace))
      this.#stored.set(namespace, listRivals(backend.store, namespace, backend.isPlatform));
    const stored = (await this.#stored.get(namespace)) ?? [];
    try {
      checkRouteIsFree(
        trigger,
        stored.filter(({ metadata }) => !this.#claimed.has(formatKey(metadata))),
      );
    } catch (error) {
      context.warn(
        "The route is taken",
        `${messageOf(error)} Unless this run frees it, the apply will fail.`,
        attribute,
      );
    }
  }
}

const RELEASE_WAIT_MS = 3000;

/** Terraform orders nothing between the resource that gives a route up and the one that takes it over. */
export async function onceRouteIsFree<T>(write: () => Promise<T>, signal: AbortSignal): Promise<T> {
  const deadline = Date.now() + RELEASE_WAIT_MS;
  for (;;) {
    try {
      return await write();
    } catch (error) {
      if (!isProblem(error, "route_taken") || Date.now() > deadline) throw error;
      await pause(300, signal);
    }
  }
}
