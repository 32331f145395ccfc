import type { ApiObject, Kind, ObjectStore } from "#store/store.ts";
import type { Log } from "#support/log.ts";

export interface Happening {
  reason: string;
  message: string;
  isWarning?: boolean;
}

/** Tells what happened to an object. It never fails, and nothing waits for it. */
export type Recorder = (kind: Kind, object: ApiObject, happening: Happening) => void;

const Events: Kind<ApiObject & Record<string, unknown>> = {
  apiVersion: "v1",
  kind: "Event",
  plural: "events",
};
const LONGEST_MESSAGE = 1024;

/** For a store that would keep Events for ever. */
export function logRecorder(log: Log): Recorder {
  return ({ kind }, { metadata: { namespace, name } }, { reason }) =>
    log.info({ kind, namespace, name }, reason);
}

/** For `kubectl describe`. */
export function clusterRecorder(store: ObjectStore, log: Log): Recorder {
  return (kind, object, happening) => {
    logRecorder(log)(kind, object, happening);
    const { namespace, name, uid } = object.metadata;
    const time = new Date().toISOString();
    store
      .create(Events, {
        metadata: { namespace, name: `${name}.${crypto.randomUUID().slice(-12)}` },
        involvedObject: { apiVersion: kind.apiVersion, kind: kind.kind, namespace, name, uid },
        type: happening.isWarning ? "Warning" : "Normal",
        reason: happening.reason,
        message: happening.message.slice(-LONGEST_MESSAGE),
        source: { component: "sless-operator" },
        ...{ firstTimestamp: time, lastTimestamp: time, count: 1 },
      })
      .catch((err) => log.debug({ err, namespace, name }, "Could not record an event"));
  };
}
