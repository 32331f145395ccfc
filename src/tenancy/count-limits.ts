import { functionNamesIn } from "#fission/deploy/attempts.ts";
import { Functions } from "#fission/objects/kinds.ts";
import type { Kind, ObjectKey, ObjectStore } from "#objects/store.ts";
import { Problem } from "#support/problem.ts";

/** Of any other kind: ample for real use, and a bound on what one tenant can put in the store. */
const OBJECTS_PER_FUNCTION = 10;

/** How many objects a tenant may have, whichever API they come through. */
export class CountLimits {
  constructor(
    private readonly store: ObjectStore,
    private readonly functionsAllowed: (namespace: string) => number,
  ) {}

  /** Refuses one too many. The namespace's lock must be held until the object is stored. */
  async admit(kind: Kind, { namespace, name }: ObjectKey): Promise<void> {
    const functions = this.functionsAllowed(namespace);
    const [names, limit] =
      kind === Functions
        ? [await functionNamesIn(this.store, namespace), functions]
        : [
            new Set((await this.store.list(kind, { namespace })).items.map(({ metadata }) => metadata.name)),
            functions * OBJECTS_PER_FUNCTION,
          ];
    if (names.has(name) || names.size < limit) return;
    throw new Problem(
      "limit_reached",
      `The limit of ${limit} ${kind.plural} is reached. Delete one, or ask for a larger quota.`,
    );
  }
}
