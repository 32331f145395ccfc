// `sless_function` and `sless_service`, which differ only in the service's URL.

import type { WorkloadView } from "#api/v1/protocol.ts";
import { defaults, MOST_REPLICAS, runtimes } from "#controller/constants.ts";
import { importedPaths } from "#providers/common/code-paths.ts";
import { between } from "#providers/common/validators.ts";
import { rememberSecrets } from "#providers/common/variables.ts";
import type { Client, Context } from "#providers/sless/api.ts";
import {
  codeOf,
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
  write,
} from "#providers/sless/lifecycle.ts";
import * as tf from "#terraform-plugin/index.ts";

const schema = {
  ...identityAttributes,
  runtime: tf.choice("The language.", runtimes, { required: true }),
  ...programAttributes,
  replicas: tf.integer("The most that run at once. 0 switches it off.", {
    default: defaults.replicas,
    validate: between(0, MOST_REPLICAS),
  }),
  phase: tf.string("`Pending`, `Building`, `Ready` or `Failed`. Anything but `Ready` is planned again.", {
    computed: true,
    stable: true,
  }),
  image_ref: tf.string("The image of the version that is serving.", { computed: true }),
};

const serviceSchema = { ...schema, url: tf.string("Where it answers.", { computed: true, stable: true }) };

type WorkloadKind = "function" | "service";
type State = tf.State<typeof schema>;

/** The operator enforces `build_timeout_sec` itself, and its message is the better one. */
const GRACE_SEC = 60;

export const slessFunction = tf.defineResource({
  description:
    "Code that runs when a trigger or a job calls it. The apply waits until it is ready; a failed one says why, and leaves the previous version serving.",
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
    validate: validateProgram,
    plan: async ({ config, prior }, context) => ({
      ...(await planProgram(config, prior, context)),
      phase: "Ready",
    }),
    create: (request, context) => deploy(kind, "create", request, context),
    update: (request, context) => deploy(kind, "update", request, context),

    async read(state, context) {
      if (!context.client.api) return {};
      const view = await objectOf(kind, state, context).get();
      if (!view) return undefined;
      // The platform keeps what was asked for. The state keeps what last worked, so that the plan shows the change.
      const isAhead = view.phase !== "Ready" && view.code !== null && view.uid === state.uid;
      return isAhead ? { phase: view.phase } : stateOf(view, state, context);
    },

    delete: (state, context) => objectOf(kind, state, context).remove(),
    import: (id, context) => ({ ...importIdentity(id, context), ...importedPaths }),
  };
}

async function deploy(
  kind: WorkloadKind,
  mode: "create" | "update",
  request: tf.CreateRequest<typeof schema>,
  context: Context,
): Promise<Partial<State>> {
  const { planned } = request;
  const waitSec = planned.build_timeout_sec + GRACE_SEC;
  const view = await write(
    objectOf(kind, planned, context),
    {
      mode,
      spec: (current) => ({
        ...programRequest(planned, current),
        runtime: planned.runtime,
        replicas: planned.replicas,
      }),
      code: await codeOf(request),
      waitSec,
      checkpoint: (identity) => request.checkpoint({ ...identity, phase: "Building" }),
    },
    context,
  );
  if (view.settled && view.phase === "Ready") {
    rememberSecrets(secretRecordsOf(view), context);
    return stateOf(view, planned, context);
  }

  request.checkpoint({ ...identityState(view), phase: view.phase });
  const cause = view.settled
    ? view.message
    : `It is still ${view.phase} after ${waitSec}s. ${view.message ?? "Is the operator running?"}`;
  const consolation = view.image_ref ? "\n\nThe previous version goes on serving." : "";
  throw new tf.DiagnosticError(`The ${kind} ${view.name} did not deploy`, `${cause}${consolation}`);
}

function stateOf(
  view: WorkloadView,
  state: State,
  context: Context,
): Partial<tf.State<typeof serviceSchema>> {
  const { replicas, phase, image_ref, url } = view;
  const runtime = view.runtime as State["runtime"];
  return {
    ...identityState(view),
    ...programState(view, state, context),
    runtime,
    replicas,
    phase,
    image_ref,
    url,
  };
}
