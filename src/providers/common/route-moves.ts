// Terraform orders nothing between the resource that gives a route up and the one that takes it over.
import { type RoutePattern, shapeOf } from "#functions/route.ts";
import { retry } from "#support/async.ts";
import { isProblem, Problem } from "#support/problem.ts";

/** How one resource's route changes in this apply. */
export interface Move {
  from?: RoutePattern;
  to?: RoutePattern;
  /** Changes nothing but the route. `aside` is anywhere that no other resource wants. It is missing for a create. */
  reroute?(where: "aside" | "from" | "to"): Promise<unknown>;
}

interface Mover extends Move {
  left: PromiseWithResolvers<void>;
  /** Another resource waits for `from`. */
  isAwaited: boolean;
  isAside: boolean;
}

const RELEASE_WAIT_MS = 3000;
const POLL_MS = 100;

const ADVICE = {
  create:
    "If this resource replaces that one, as when it is renamed, apply without create_before_destroy: one route cannot have two holders.",
  update:
    "Resources can exchange routes only if they are applied side by side, with no dependency between them and no -parallelism=1.",
};

export function pathAside(): string {
  return `/moving-${crypto.randomUUID()}`;
}

/** The resources that are changing their routes at this moment. */
export class RouteMoves {
  readonly #movers = new Set<Mover>();

  /** Makes the resource's whole change, once its new route is free. */
  async apply<T>(move: Move, write: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const mover = { ...move, left: Promise.withResolvers<void>(), isAwaited: false, isAside: false };
    this.#movers.add(mover);
    try {
      return await this.#writeOnceFree(mover, write, signal);
    } catch (error) {
      if (mover.isAside) await move.reroute?.("from").catch(() => {});
      if (!isProblem(error, "route_taken")) throw error;
      throw new Problem("route_taken", `${error.message} ${move.reroute ? ADVICE.update : ADVICE.create}`);
    } finally {
      this.#leave(mover);
    }
  }

  #writeOnceFree<T>(mover: Mover, write: () => Promise<T>, signal: AbortSignal): Promise<T> {
    let deadline = Date.now() + RELEASE_WAIT_MS;
    const attempt = async (): Promise<T> => {
      try {
        // In an exchange the routes move first, so that neither is unserved while code builds.
        if (mover.isAside || mover.isAwaited) await this.#moveRoute(mover);
        return await write();
      } catch (error) {
        if (isProblem(error, "route_taken") && (await this.#awaitHolder(mover)))
          deadline = Date.now() + RELEASE_WAIT_MS;
        throw error;
      }
    };
    return retry(
      attempt,
      (error) => isProblem(error, "route_taken") && Date.now() <= deadline && POLL_MS,
      signal,
    );
  }

  async #moveRoute(mover: Mover): Promise<void> {
    await mover.reroute?.("to");
    Object.assign(mover, { isAside: false, isAwaited: false });
    this.#leave(mover);
  }

  /** Returns false if no resource of this run is leaving the route. In a circle, the first to see it steps aside. */
  async #awaitHolder(mover: Mover): Promise<boolean> {
    const holder = this.#holderOf(mover);
    if (!holder) return false;
    holder.isAwaited = true;
    if (this.#isInCircle(mover)) {
      mover.isAside = true;
      await mover.reroute?.("aside");
      this.#leave(mover);
    }
    await holder.left.promise;
    return true;
  }

  #isInCircle(start: Mover): boolean {
    const seen = new Set<Mover>();
    let next = this.#holderOf(start);
    for (; next && !next.isAside && !seen.has(next) && next !== start; next = this.#holderOf(next))
      seen.add(next);
    return next === start;
  }

  #holderOf(mover: Mover): Mover | undefined {
    return this.#movers
      .values()
      .find((other) => other !== mover && clash(other.from, mover.to) && !clash(other.to, mover.to));
  }

  #leave(mover: Mover): void {
    this.#movers.delete(mover);
    mover.left.resolve();
  }
}

function clash(one: RoutePattern | undefined, other: RoutePattern | undefined): boolean {
  return (
    !!one &&
    !!other &&
    shapeOf(one) === shapeOf(other) &&
    one.methods.some((method) => other.methods.includes(method))
  );
}
