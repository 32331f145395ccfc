import type { FissionFunction } from "#backends/fission/objects/kinds.ts";
import { servingIn } from "#invocation/serving.ts";
import { isCandidate } from "#store/labels.ts";
import type { Instance } from "./instance.ts";

/** A deploy that succeeds switches within milliseconds. One that fails, or gives the version no traffic, never does. */
const KEPT_MS = 1000;

/**
 * Keeps a candidate's process for a moment after its Function is deleted, so that the function it was loaded for can take
 * it over. Otherwise each deploy would load the code twice.
 */
export class LoadedCandidates {
  readonly #kept = new Map<Instance, Timer>();

  /** Does nothing unless the instance is idle and belongs to a candidate. */
  keep(instance: Instance): void {
    const { fn, process, isIdle } = instance;
    if (!process || !isIdle || !mayBeTakenOver(fn)) return;
    // The scheduler then sends it no signal, and evicts it first.
    instance.isStopping = true;
    this.#kept.set(instance, setTimeout(() => this.stopWhere((other) => other === fn), KEPT_MS).unref());
  }

  /** Removes and returns the instance that has loaded all that this Function would. */
  take(fn: FissionFunction): Instance | undefined {
    const found = this.#kept.keys().find((instance) => whatLoads(instance.fn) === whatLoads(fn));
    if (found) this.forget(found);
    return found;
  }

  forget(instance: Instance): void {
    clearTimeout(this.#kept.get(instance));
    this.#kept.delete(instance);
  }

  stopWhere(isUnwanted: (fn: FissionFunction) => boolean): void {
    for (const instance of this.#kept.keys().filter(({ fn }) => isUnwanted(fn))) {
      this.forget(instance);
      instance.process?.stop();
    }
  }
}

/** A version that runs beside the live one has the candidate's label too, but it takes calls. */
export function mayBeTakenOver(fn: FissionFunction): boolean {
  return isCandidate(fn) && !servingIn(fn);
}

function whatLoads({ metadata, spec }: FissionFunction): string {
  const { environment, package: code, secrets, configmaps, resources } = spec;
  const names = [[environment, code.packageref], secrets, configmaps].map((all) =>
    all?.map((it) => it?.name),
  );
  return JSON.stringify([metadata.namespace, names, code.functionName, resources?.limits?.memory]);
}
