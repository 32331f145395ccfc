// Wires async calls, and the reports of failures that are made as such calls.
import { exists } from "#functions/attempts.ts";
import type { FunctionService } from "#functions/service.ts";
import type { History } from "#history/history.ts";
import type { FunctionSource } from "#invocation/function-index.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import type { Background } from "#support/log.ts";
import { AsyncCalls } from "#triggers/async-calls.ts";
import { AsyncConsumers } from "#triggers/async-consumers.ts";
import { type FailureReporter, FailureReports } from "#triggers/failure-reports.ts";
import type { Stores } from "./stores.ts";

type AsyncPorts = Pick<Stores, "queues" | "tenants"> & { history: History };

interface Calling {
  index: FunctionSource;
  invoker: FunctionRunner;
}

export interface AsyncWiring {
  asyncCalls: AsyncCalls;
  failures: FailureReporter;
}

export function wireAsync(
  { queues, tenants, history }: AsyncPorts,
  { index, invoker }: Calling,
  { signal, log }: Background,
): AsyncWiring {
  const isSuspended = (namespace: string): boolean => tenants.isSuspended(namespace);
  const asyncCalls = new AsyncCalls({ queues, records: history.asyncCalls, isSuspended, signal, log });
  const failures = new FailureReports({
    ...{ invoker, signal, log },
    functions: index,
    asyncCalls: queues && asyncCalls,
    writeLine: ({ namespace, name }, line, requestId) =>
      history.append({ namespace, function: name, time: Date.now(), stream: "stderr", line, requestId }),
  });
  return { asyncCalls, failures };
}

/** The servers make async calls, since an installation on Fission need have no operator. */
export function startAsyncConsumers(
  { queues, tenants, history }: AsyncPorts,
  { index, invoker, failures, functions }: Calling & AsyncWiring & { functions: FunctionService },
  { signal, log }: Background,
): AsyncConsumers | undefined {
  if (!queues) return undefined;
  return new AsyncConsumers({
    ...{ queues, invoker, failures, signal, log },
    records: history.asyncCalls,
    functions: index,
    isSuspended: (namespace) => tenants.isSuspended(namespace),
    onTenantChange: (listener) => tenants.onChange(listener),
    isDeleted: async (key) => !exists(await functions.read(key)),
  });
}
