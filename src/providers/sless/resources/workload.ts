// `sless_function` and `sless_service`, which differ only in that a service is always on and always has a URL.

import type { WorkloadView } from "#api/v1/protocol.ts";
import {
  defaultMinScale,
  defaults,
  MOST_REPLICAS,
  runtimes,
  workloadOnlyKeys,
} from "#controller/constants.ts";
import { awaitRollout } from "#functions/await-rollout.ts";
import { ANY_METHOD, toRoute, validateFunctionUrl } from "#functions/function-route.ts";
import { httpMethods } from "#functions/route.ts";
import { type NamedSettings, namedSettings } from "#functions/settings.ts";
import { importedPaths } from "#providers/common/code-paths.ts";
import { showProgress } from "#providers/common/progress.ts";
import { type Move, pathAside } from "#providers/common/route-moves.ts";
import { appUrl, settingAttributes } from "#providers/common/settings.ts";
import { anyMethodAlone, between, notEmpty, quoting } from "#providers/common/validators.ts";
import { rememberSecrets } from "#providers/common/variables.ts";
import type { Client, Context, RemoteObject } from "#providers/sless/api.ts";
import {
  codeOf,
  differing,
  orUnset,
  planProgram,
  programAttributes,
  programRequest,
  programState,
  secretRecordsOf,
  validateProgram,
} from "#providers/sless/function-attributes.ts";
import {
  identityAttributes,
  identityState,
  importIdentity,
  objectOf,
  type Write,
  write,
} from "#providers/sless/lifecycle.ts";
import { isProblem } from "#support/problem.ts";
import * as tf from "#terraform-plugin/index.ts";

const method = tf.element.choice([...httpMethods, ANY_METHOD]);

const schema = {
  ...identityAttributes,
  runtime: tf.choice("The language.", runtimes, { required: true }),
  ...programAttributes,
  ...settingAttributes(workloadOnlyKeys),
  route: tf.string(
    "The URL path that calls the function. A path that ends in `/*` also matches every path below it. A service's default is `/<name>/*`.",
    { validate: quoting(validateFunctionUrl) },
  ),
  methods: tf.list('The HTTP methods that `route` takes, or `["*"]` for all.', method, {
    default: [ANY_METHOD],
    validate: [notEmpty, anyMethodAlone],
  }),
  rollback_to: tf.integer(
    "The number of a kept version to roll back to. While this is set, that version serves instead of the configured code and the settings that belong to a version.",
    { validate: between(1) },
  ),
  version: tf.integer("The number of the version that is serving.", { computed: true }),
  url: tf.string("The function's URL, if it has a route.", { computed: true, stable: true }),
  app_url: appUrl,
  replicas: tf.integer("The maximum number of instances. 0 switches the function off.", {
    default: defaults.replicas,
    validate: between(0, MOST_REPLICAS),
  }),
  phase: tf.string(
    "`Pending`, `Building`, `Ready` or `Failed`. Unless it is `Ready`, the next plan shows a change.",
    {
      computed: true,
      stable: true,
    },
  ),
  image_ref: tf.string("The image of the version that is serving.", { computed: true }),
};

const serviceSchema = { ...schema, ...settingAttributes(["minScale"], { minScale: defaultMinScale(true) }) };

type WorkloadKind = "function" | "service";
type State = tf.State<typeof schema>;

/** The operator enforces `build_timeout_sec` itself, and its message is the better one. */
const GRACE_SEC = 60;

export const slessFunction = tf.defineResource({
  description:
    "Code that runs when a trigger or a job calls it. The apply waits until the function is ready. A failed apply reports the cause, and leaves the previous version serving.",
  schema,
  ...hooksOf("function"),
});

export const service = tf.defineResource({
  description: "A function that is always on, and has a URL of its own.",
  schema: serviceSchema,
  ...hooksOf("service"),
});

function hooksOf(kind: WorkloadKind): Omit<tf.Resource<typeof schema, Client>, "description" | "schema"> {
  return {
    validate(config, report) {
      validateProgram(config, report);
      const { route, methods, min_scale, replicas } = config;
      if (route === null && tf.isKnown(methods) && !methods.includes(ANY_METHOD))
        report.error("Unexpected methods", "There is no route.", "methods");
      if (tf.isKnown(min_scale) && tf.isKnown(replicas) && replicas > 0 && min_scale > replicas)
        report.error("Invalid min_scale", "It must be at most replicas.", "min_scale");
    },
    plan: async ({ config, prior }, context) => ({
      ...(await planProgram(config, prior, context)),
      phase: "Ready",
      ...(prior && config.route !== prior.route && { url: tf.UNKNOWN, app_url: tf.UNKNOWN }),
    }),
    create: (request, context) => deploy(kind, "create", request, context),
    update: (request, context) => deploy(kind, "update", request, context),

    async read(state, context) {
      if (!context.client.api) return {};
      const view = await objectOf(kind, state, context).get();
      if (!view) return undefined;
      // The platform keeps what was asked for. The state keeps what last worked, so that the plan shows the change.
      const isAhead = view.phase !== "Ready" && view.code !== null && view.uid === state.uid;
      return isAhead ? { phase: view.phase } : stateOf(kind, view, state, context);
    },

    delete: (state, context) => objectOf(kind, state, context).remove(),
    import: (id, context) => ({ ...importIdentity(id, context), ...importedPaths }),
  };
}

async function deploy(
  kind: WorkloadKind,
  mode: "create" | "update",
  request: tf.CreateRequest<typeof schema> & { prior?: State },
  context: Context,
): Promise<Partial<State>> {
  const { planned } = request;
  const waitSec = planned.build_timeout_sec + GRACE_SEC;
  const object = objectOf(kind, planned, context);
  const change: Write<WorkloadKind> = {
    mode,
    spec: (current) => ({
      ...programRequest(planned, current),
      ...differing<OwnFields>(planned, current, unsetOf(kind)),
      runtime: planned.runtime,
      replicas: planned.replicas,
    }),
    code: await codeOf(request),
    waitSec,
    checkpoint: (identity) => request.checkpoint({ ...identity, phase: "Building" }),
  };
  const move = moveOf(object, request, waitSec);
  const written = await context.client.moves.apply(
    move,
    () => write(object, change, context),
    context.signal,
  );
  const view = await rolledOut(object, written, context);
  if (view.settled && view.phase === "Ready") {
    rememberSecrets(secretRecordsOf(view), context);
    return stateOf(kind, view, planned, context);
  }

  request.checkpoint({ ...identityState(view), phase: view.phase });
  const cause = view.settled
    ? view.message
    : `It is still ${view.phase} after ${waitSec}s. ${view.message ?? "Is the operator running?"}`;
  const consolation = view.image_ref ? "\n\nThe previous version goes on serving." : "";
  throw new tf.DiagnosticError(`The ${kind} ${view.name} did not deploy`, `${cause}${consolation}`);
}

/** A rollout that was undone leaves the object Failed, with the cause. */
async function rolledOut(
  object: RemoteObject<WorkloadKind>,
  written: WorkloadView,
  context: Context,
): Promise<WorkloadView> {
  const onProgress = (message: string): void => showProgress(object.name, message);
  try {
    const view = await awaitRollout(written, {
      read: () => object.get(),
      onProgress,
      signal: context.signal,
    });
    for (const warning of view === written ? [] : (view.warnings ?? []))
      context.warn(`About the ${object.kind} ${object.name}`, warning);
    return view;
  } catch (error) {
    const view = isProblem(error, "rollout_failed") && (await object.get());
    if (view && view.phase === "Failed") return view;
    throw error;
  }
}

function moveOf(
  object: RemoteObject<WorkloadKind>,
  { planned, prior }: { planned: State; prior?: State },
  waitSec: number,
): Move {
  const patternOf = ({ name, route, methods }: State): Move["to"] => {
    const url = route ?? (object.kind === "service" ? `/${name}/*` : undefined);
    return url ? toRoute({ namespace: "", name }, { url, methods }) : undefined;
  };
  return {
    from: prior && patternOf(prior),
    to: patternOf(planned),
    reroute:
      prior &&
      (async (where) => {
        const { route, methods } = { from: prior, to: planned, aside: { ...prior, route: pathAside() } }[
          where
        ];
        await object.settle(await object.update({ route, methods }), waitSec);
      }),
  };
}

type OwnFields = NamedSettings<(typeof workloadOnlyKeys)[number]> &
  Pick<WorkloadView, "route" | "methods" | "rollback_to">;

function unsetOf(kind: WorkloadKind): OwnFields {
  const settings = namedSettings({ minScale: defaultMinScale(kind === "service") }, workloadOnlyKeys);
  return { ...settings, route: null, methods: [ANY_METHOD], rollback_to: null };
}

function stateOf(kind: WorkloadKind, view: WorkloadView, state: State, context: Context): Partial<State> {
  const { replicas, phase, image_ref, url, app_url = null, version = null } = view;
  const runtime = view.runtime as State["runtime"];
  return {
    ...identityState(view),
    ...programState(view, state, context),
    ...orUnset(view, unsetOf(kind)),
    runtime,
    version,
    replicas,
    phase,
    image_ref,
    url,
    app_url,
  };
}
