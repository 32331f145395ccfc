import type { ApiObject, Kind, ObjectStore } from "#store/store.ts";
import type { Log } from "#support/log.ts";

export interface EventRecord {
  reason: string;
  message: string;
  isWarning?: boolean;
}

/** Tells what happened to an object. It never fails, and nothing waits for it. */
export type Recorder = (kind: Kind, object: ApiObject, event: EventRecord) => void;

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
  return (kind, object, event) => {
    logRecorder(log)(kind, object, event);
    const { namespace, name, uid } = object.metadata;
    const time = new Date().toISOString();
    store
      .create(Events, {
        metadata: { namespace, name: `${name}.${crypto.randomUUID().slice(-12)}` },
        involvedObject: { apiVersion: kind.apiVersion, kind: kind.kind, namespace, name, uid },
        type: event.isWarning ? "Warning" : "Normal",
        reason: event.reason,
        message: event.message.slice(-LONGEST_MESSAGE),
        source: { component: "sless-operator" },
        ...{ firstTimestamp: time, lastTimestamp: time, count: 1 },
      })
      .catch((err) => log.debug({ err, namespace, name }, "Could not record an event"));
  };
}
