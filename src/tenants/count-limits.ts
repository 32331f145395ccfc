import { Functions } from "#backends/fission/objects/kinds.ts";
import { functionNamesIn } from "#functions/attempts.ts";
import type { Claims } from "#functions/declarations.ts";
import { nameTaken } from "#functions/rollout.ts";
import type { Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { Problem } from "#support/problem.ts";

/** Of any other kind: ample for real use, and a bound on what one tenant can put in the store. */
const OBJECTS_PER_FUNCTION = 10;

/** How many objects a tenant may have, whichever API they come through. */
export class CountLimits {
  constructor(
    private readonly store: ObjectStore,
    private readonly claims: Pick<Claims, "namesIn">,
    private readonly functionsAllowed: (namespace: string) => number,
  ) {}

  /** Refuses one too many. The namespace's lock must be held until the object is stored. */
  async admit(kind: Kind, key: ObjectKey): Promise<void> {
    if (kind === Functions) return this.#admitFunction(key, { mayBeFissions: true });
    const { items } = await this.store.list(kind, { namespace: key.namespace });
    if (items.some(({ metadata }) => metadata.name === key.name)) return;
    checkRoom(kind, items.length, this.functionsAllowed(key.namespace) * OBJECTS_PER_FUNCTION);
  }

  /** For a function of the sless API, whose name nothing else may have. */
  admitClaim(key: ObjectKey): Promise<void> {
    return this.#admitFunction(key, { mayBeFissions: false });
  }

  async #admitFunction(key: ObjectKey, { mayBeFissions }: { mayBeFissions: boolean }): Promise<void> {
    const { namespace, name } = key;
    const [fissions, claimed] = await Promise.all([
      functionNamesIn(this.store, namespace),
      this.claims.namesIn(namespace),
    ]);
    if (claimed.includes(name) || (fissions.has(name) && !mayBeFissions)) throw nameTaken(key);
    if (!fissions.has(name))
      checkRoom(Functions, fissions.union(new Set(claimed)).size, this.functionsAllowed(namespace));
  }
}

function checkRoom({ plural }: Kind, count: number, limit: number): void {
  if (count < limit) return;
  throw new Problem(
    "limit_reached",
    `The limit of ${limit} ${plural} is reached. Delete one, or ask for a larger quota.`,
  );
}
