// All resources share one client, so a platform's warning has to find the one whose request it answers.
import { AsyncLocalStorage } from "node:async_hooks";
import type * as tf from "#terraform-plugin/index.ts";

const listeners = new AsyncLocalStorage<(warning: string) => void>();

export function passOnWarning(warning: string): void {
  listeners.getStore()?.(warning);
}

/** The same resource, but what the platform warns of during a create or an update is shown, once each. */
export function showingWarnings<Client>(resource: tf.AnyResource<Client>): tf.AnyResource<Client> {
  const { create, update } = resource;
  return {
    ...resource,
    create: (request, context) => listening(context, () => create(request, context)),
    update: update && ((request, context) => listening(context, () => update(request, context))),
  };
}

function listening<T>(context: tf.CallContext, work: () => T): T {
  const shown = new Set<string>();
  return listeners.run((warning) => {
    if (!shown.has(warning)) context.warn("The platform gave a warning", warning);
    shown.add(warning);
  }, work);
}
