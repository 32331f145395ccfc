import { Functions } from "#backends/fission/objects/kinds.ts";
import { nameTaken } from "#functions/deploy-request.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { Kind, ListOptions, ObjectKey, ObjectStore } from "#store/store.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

/** Of any other kind: ample for real use, and a bound on what one tenant can put in the store. */
const OBJECTS_PER_FUNCTION = 10;

/** A tenant's function names: those that Fission's objects hold, and those that sless.io objects or pods hold. */
export type FunctionNames = (options: ListOptions) => Promise<{ fissions: string[]; others: string[] }>;

/** How many objects a tenant may have, whichever API they come through. */
export class CountLimits {
  constructor(
    private readonly store: ObjectStore,
    private readonly functionNames: FunctionNames,
    private readonly functionsAllowed: (namespace: string) => number,
  ) {}

  /** Refuses one too many. The namespace's lock must be held until the object is stored. */
  async admit(kind: Kind, key: ObjectKey): Promise<void> {
    if (kind === Functions) return this.admitFunction(key, { mayBeFissions: true });
    const { items } = await this.store.list(kind, { namespace: key.namespace, namesOnly: true });
    if (items.some(({ metadata }) => metadata.name === key.name)) return;
    const limit = this.functionsAllowed(key.namespace) * OBJECTS_PER_FUNCTION;
    if (items.length < limit) return;
    // The Packages and Secrets of kept versions have a limit of their own.
    const ours = await this.store.list(kind, {
      namespace: key.namespace,
      labels: { [labels.madeBy]: PLATFORM },
      namesOnly: true,
    });
    checkRoom(kind, items.length - ours.items.length, limit);
  }

  /** Also refuses a name that is held. */
  async admitFunction(key: ObjectKey, { mayBeFissions }: { mayBeFissions: boolean }): Promise<void> {
    const { namespace, name } = key;
    const limit = this.functionsAllowed(namespace);
    // Bare names are cheap, and include those of candidates and expired functions, so they can only say yes.
    const rough = Object.values(await this.functionNames({ namespace, namesOnly: true })).flat();
    if (!rough.includes(name) && new Set(rough).size < limit) return;

    const { fissions, others } = await this.functionNames({ namespace });
    if (others.includes(name) || (fissions.includes(name) && !mayBeFissions)) throw nameTaken(key);
    if (!fissions.includes(name)) checkRoom(Functions, new Set([...fissions, ...others]).size, limit);
  }
}

function checkRoom({ plural }: Kind, count: number, limit: number): void {
  if (count < limit) return;
  throw new Problem("limit_reached", coded("quota_reached", { limit, objects: plural }));
}
