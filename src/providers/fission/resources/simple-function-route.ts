// Plans the route of a `fission_simple_function`.

import { appUrlOf } from "#functions/app-host.ts";
import {
  ANY_METHOD,
  basePathOf,
  type FunctionRoute,
  takesSubpaths,
  toRoute,
} from "#functions/function-route.ts";
import type { Backend, Context } from "#providers/fission/backend.ts";
import { plannedKey } from "#providers/fission/identity.ts";
import * as tf from "#terraform-plugin/index.ts";
import type { schema } from "./simple-function-schema.ts";

type State = tf.State<typeof schema>;
type Config = tf.Planned<typeof schema>;

export function defaultMethods(url: string | null): FunctionRoute["methods"] {
  return url !== null && takesSubpaths(url) ? [ANY_METHOD] : ["GET"];
}

export async function planRoute(
  config: Config,
  prior: State | null,
  context: Context,
): Promise<Partial<Config>> {
  const { url } = config;
  const methods = config.methods ?? (url === tf.UNKNOWN ? tf.UNKNOWN : defaultMethods(url));
  const { backend, claims } = context.client;
  if (url === null) return { methods, invoke_url: null, app_url: null };
  if (url === tf.UNKNOWN || !backend)
    return url === prior?.url ? { methods } : { methods, invoke_url: tf.UNKNOWN, app_url: tf.UNKNOWN };
  if (url === "/*" && !backend.isPlatform) {
    throw new tf.DiagnosticError(
      "This url needs a platform",
      "On a plain cluster, /* would take the paths by which Fission's timers and queues call every function. Use a path such as /app/*.",
      "url",
    );
  }

  const key = plannedKey(backend, config, prior);
  if (key && tf.isKnown(methods)) {
    const isNew = url !== prior?.url || methods.some((method) => !prior.methods?.includes(method));
    await claims.claim(backend, toRoute(key, { url, methods }), { isNew, attribute: "url", context });
  }
  return {
    methods,
    invoke_url: backend.baseUrl + basePathOf(url),
    app_url: planAppUrl(config, prior, backend),
  };
}

function planAppUrl({ name }: Config, prior: State | null, { appUrlPattern }: Backend): Config["app_url"] {
  // A new apps domain is found by a refresh, and is no reason to deploy.
  if (prior?.url) return prior.app_url;
  return name === tf.UNKNOWN ? tf.UNKNOWN : appUrlOf(appUrlPattern, name);
}
