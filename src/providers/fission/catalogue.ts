// Every resource and data source, by the name that users type.
import { Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { showingWarnings } from "#providers/common/platform-warnings.ts";
import { Secrets } from "#store/core-kinds.ts";
import * as tf from "#terraform-plugin/index.ts";
import type { Client } from "./backend.ts";
import { dataSourcesOf, readableOf } from "./data-sources.ts";
import { objectResource } from "./object-resource.ts";
import { canary } from "./resources/canary.ts";
import { configMap } from "./resources/configmap.ts";
import { environment } from "./resources/environment.ts";
import { fissionFunction } from "./resources/function.ts";
import { httpTrigger } from "./resources/http-trigger.ts";
import { describePackage, fissionPackage } from "./resources/package.ts";
import { queueTrigger } from "./resources/queue-trigger.ts";
import { keysOf, secret } from "./resources/secret.ts";
import { describeSimpleFunction, simpleFunction } from "./resources/simple-function.ts";
import { timeTrigger } from "./resources/time-trigger.ts";
import { watchTrigger } from "./resources/watch-trigger.ts";

export const resources = {
  fission_environment: showingWarnings(objectResource(environment)),
  fission_package: showingWarnings(fissionPackage),
  fission_function: objectResource(fissionFunction),
  fission_http_trigger: objectResource(httpTrigger),
  fission_time_trigger: objectResource(timeTrigger),
  fission_mqt: objectResource(queueTrigger),
  fission_watch_trigger: objectResource(watchTrigger),
  fission_canary: objectResource(canary),
  fission_simple_function: showingWarnings(simpleFunction),
  fission_secret: objectResource(secret),
  fission_configmap: objectResource(configMap),
};

/** A resource's attributes, less those that say where its code came from or hold secrets. */
function stored({ schema }: tf.AnyResource<Client>): tf.Schema {
  const local = [
    "source_dir",
    "code_path",
    "code_dir",
    "code_hash",
    "excludes",
    "verify",
    "secret_env_vars",
    "build_env_vars",
  ];
  return Object.fromEntries(Object.entries(schema).filter(([name]) => !local.includes(name)));
}

export const dataSources = {
  ...dataSourcesOf("fission_environment", readableOf(environment)),
  ...dataSourcesOf("fission_package", {
    kind: Packages,
    schema: stored(fissionPackage),
    read: describePackage,
  }),
  ...dataSourcesOf("fission_function", readableOf(fissionFunction)),
  ...dataSourcesOf("fission_http_trigger", readableOf(httpTrigger)),
  ...dataSourcesOf("fission_time_trigger", readableOf(timeTrigger)),
  ...dataSourcesOf("fission_mqt", readableOf(queueTrigger)),
  ...dataSourcesOf("fission_watch_trigger", readableOf(watchTrigger)),
  ...dataSourcesOf("fission_canary", readableOf(canary)),
  ...dataSourcesOf("fission_configmap", readableOf(configMap)),
  ...dataSourcesOf("fission_secret", {
    kind: Secrets,
    schema: { keys: tf.list("Its keys. Values are never read.", tf.element.string()) },
    read: (secret) => ({ keys: keysOf(secret) }),
  }),
  ...dataSourcesOf("fission_simple_function", {
    kind: Functions,
    noun: "simple function",
    schema: stored(simpleFunction),
    async read({ metadata }, backend) {
      const description = await (await backend.functions()).describe(metadata);
      return description && describeSimpleFunction(metadata.name, description, backend);
    },
  }),
};
