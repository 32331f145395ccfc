import { ConnectionLost } from "#api/deploy/client.ts";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { appUrlOf } from "#functions/app-host.ts";
import { awaitRollout, type RolloutView } from "#functions/await-rollout.ts";
import type { DeployRequest, FunctionDescription, SimpleFunctions } from "#functions/deploy-request.ts";
import { basePathOf, toRoute } from "#functions/function-route.ts";
import { changedSettings, namedSettings, settingKeys, withDefaults } from "#functions/settings.ts";
import type { FunctionSpec } from "#functions/spec.ts";
import { type CodeSource, codeState, loadCode, planCode, planExcludes } from "#providers/common/code.ts";
import { showProgress } from "#providers/common/progress.ts";
import type { Move } from "#providers/common/route-moves.ts";
import { timeoutMs } from "#providers/common/timeouts.ts";
import { rememberSecrets, secretsState, secretsToSend } from "#providers/common/variables.ts";
import { type Backend, backendOf, type Context } from "#providers/fission/backend.ts";
import {
  identityState,
  importIdentity,
  keyOf,
  planIdentity,
  refuseIfIgnored,
  warnIfIgnored,
  warnIfPodsFillUp,
} from "#providers/fission/identity.ts";
import { awaitRemoval } from "#providers/fission/object-resource.ts";
import { Unreachable } from "#store/kubernetes/failures.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { retry } from "#support/async.ts";
import { isProblem } from "#support/problem.ts";
import { unlessEmpty } from "#support/records.ts";
import * as tf from "#terraform-plugin/index.ts";
import { defaultMethods, planRoute } from "./simple-function-route.ts";
import { schema, validate } from "./simple-function-schema.ts";

type State = tf.State<typeof schema>;
type Config = tf.Planned<typeof schema>;

export const simpleFunction = tf.defineResource({
  description:
    "A directory of code, served at a URL. An apply succeeds only when the new code responds. A failed apply reports the cause, and leaves the previous version serving.",
  schema,
  validate,

  async plan({ config, prior }, context: Context) {
    const paths = tf.knownPart(config, ["code_dir", "excludes"]);
    const source = paths === tf.UNKNOWN ? tf.UNKNOWN : sourceOf(paths);
    if (!source && !prior)
      throw new tf.DiagnosticError("No code", "code_dir must name a directory.", "code_dir");
    checkPlatformFeatures(config, context);
    await warnIfIgnored(config, prior, context);
    if (!config.min_scale) await warnIfPodsFillUp(config, prior, context);
    const code = source && (await planCode(source, { config, prior }, context));
    return {
      ...planIdentity(config, prior, context),
      ...(code
        ? { ...code, excludes: planExcludes(config.excludes, prior) }
        : { code_dir: prior?.code_dir, excludes: prior?.excludes }),
      ...(await planRoute(config, prior, context)),
      // A part that someone removed or replaced is thereby planned again.
      status: "succeeded",
      expires_at: config.ttl === null ? null : config.ttl === prior?.ttl ? prior.expires_at : tf.UNKNOWN,
    };
  },

  async create(request, context) {
    const backend = backendOf(context);
    const key = keyOf(backend, request.planned);
    await refuseIfIgnored(backend, key);
    const wasFree = !(await backend.store.get(Functions, key));
    return deploy("create", request, context).catch((error) => {
      // With the answer lost, the function may exist. Tainted, it is replaced or forgotten by the next run.
      if (wasFree && (context.signal.aborted || isProblem(error, "unavailable")))
        request.checkpoint({ id: formatKey(key) });
      throw error;
    });
  },
  update: (request, context) => deploy("update", request, context),

  async read(state, context) {
    const { backend } = context.client;
    if (!backend) return {};
    const description = await (await backend.functions()).describe(keyOf(backend, state));
    if (!description) return undefined;
    return {
      ...stateOf(description, state, backend),
      ...secretsState(description, state, context),
    };
  },

  async delete(state, context) {
    const backend = backendOf(context);
    await (await backend.functions()).remove(keyOf(backend, state));
    await awaitRemoval(Functions, state, context);
  },

  import: (id, context) => ({ ...importIdentity(id, context), code_dir: "", excludes: [] }),
});

function sourceOf({ code_dir, excludes }: Pick<State, "code_dir" | "excludes">): CodeSource | undefined {
  return code_dir ? { attribute: "code_dir", kind: "directory", path: code_dir, excludes } : undefined;
}

const RESEND_MS = 1000;

const PLATFORM_ONLY = {
  ttl: "On a plain cluster nothing would remove the function.",
  private: "Fission's own router lets everybody call every function.",
  can_invoke: "On a plain cluster nothing would check its token.",
  rollout: "On a plain cluster nothing would count the calls. Use fission_canary.",
  async: "On a plain cluster nothing would store the requests.",
  on_failure: "On a plain cluster nothing would see the failures.",
} as const;

function checkPlatformFeatures(config: Config, { client: { backend } }: Context): void {
  if (!backend || backend.isPlatform) return;
  for (const [name, reason] of Object.entries(PLATFORM_ONLY)) {
    const value = Object(config)[name];
    if (name === "private" || name === "async" ? value === true : value !== null)
      throw new tf.DiagnosticError(`${name} needs a platform`, reason, name);
  }
}

async function deploy(
  mode: "create" | "update",
  { planned, config, checkpoint, prior }: tf.CreateRequest<typeof schema> & { prior?: State },
  context: Context,
): Promise<Partial<State>> {
  const backend = backendOf(context);
  const functions = await backend.functions();
  const source = sourceOf(config);
  const request = {
    key: keyOf(backend, planned),
    mode,
    settings: settingsOf(planned),
    code: source && (await loadCode(source, planned)),
    signal: context.signal,
    timeoutMs: timeoutMs(planned, mode),
  };
  const send = (): Promise<FunctionDescription> =>
    functions.deploy({
      ...request,
      report(event) {
        if ("warning" in event) context.warn("The function was not checked", event.warning);
        else if (event.stage === "waiting") showProgress(planned.name, event.reason);
      },
    });
  // A rollout may have begun just as the server was lost. The same deploy then joins it.
  const deadline = prior && planned.rollout ? Date.now() + request.timeoutMs : 0;
  const delayAfter = (error: unknown): number | false =>
    isDisconnection(error) && Date.now() < deadline && RESEND_MS;
  const deployed = await context.client.moves.apply(
    moveOf(functions, request, prior && settingsOf(prior)),
    () => retry(send, delayAfter, context.signal),
    context.signal,
  );
  const description = await rolledOut(functions, request.key, deployed, context);
  rememberSecrets(description, context);
  for (const warning of description.warnings ?? [])
    context.warn(`About the function ${planned.name}`, warning);
  const state = stateOf(description, planned, backend);
  const { route } = request.settings;
  if (route) {
    await backend.awaitFunctionRoute?.(request.key, route, context.signal).catch((error) => {
      // The function is deployed, so it must reach the state.
      checkpoint({ ...planned, ...state });
      throw error;
    });
  }
  return state;
}

function isDisconnection(error: unknown): boolean {
  return error instanceof ConnectionLost || error instanceof Unreachable;
}

async function rolledOut(
  functions: SimpleFunctions,
  key: ObjectKey,
  deployed: FunctionDescription,
  { signal }: Context,
): Promise<FunctionDescription> {
  const viewOf = (fn: FunctionDescription): FunctionDescription & RolloutView => ({
    ...fn,
    rollout_status: fn.rolloutStatus,
    timeout_sec: fn.timeoutSec,
  });
  return awaitRollout(viewOf(deployed), {
    read: () => functions.describe(key).then((fn) => fn && viewOf(fn)),
    onProgress: (message) => showProgress(key.name, message),
    signal,
  });
}

function moveOf(
  functions: SimpleFunctions,
  request: Omit<DeployRequest, "report">,
  before: FunctionSpec | undefined,
): Move {
  const { key } = request;
  const routes = { from: before?.route, to: request.settings.route, aside: undefined };
  return {
    from: routes.from && toRoute(key, routes.from),
    to: routes.to && toRoute(key, routes.to),
    reroute:
      before &&
      (async (where) => {
        // The state may not know the secrets' values.
        const { secrets, buildSecrets } = (await functions.describe(key)) ?? {};
        const keeps = { secretEnv: secrets?.names ?? [], buildEnv: buildSecrets?.names ?? [] };
        const settings = { ...before, secretEnv: {}, buildEnv: undefined, keeps, route: routes[where] };
        await functions.deploy({ ...request, settings, code: undefined, report() {} });
      }),
  };
}

function settingsOf(values: State): FunctionSpec {
  const { url } = values;
  const { secret_env_vars, build_env_vars, keep } = secretsToSend(values);
  return {
    runtime: values.runtime,
    // What is not set is left out, since a server of release 0.1.20 refuses the newer settings.
    ...withDefaults<object>(changedSettings({}, values, settingKeys)),
    buildEnv: unlessEmpty(build_env_vars),
    env: { ...values.env_vars },
    secretEnv: secret_env_vars,
    keeps: keep && { secretEnv: keep.secret_env_vars, buildEnv: keep.build_env_vars },

    route: url === null ? undefined : { url, methods: values.methods ?? defaultMethods(url) },

    labels: { ...values.labels },
    managedBy: "terraform",
    verify: values.verify,
  };
}

function stateOf(description: FunctionDescription, state: State, backend: Backend): Partial<State> {
  return {
    ...identityState(state, { ...keyOf(backend, state), uid: description.uid }),
    ...describeSimpleFunction(state.name, description, backend),
    runtime: description.runtime || state.runtime,
    methods: description.route?.methods ?? state.methods ?? defaultMethods(null),
    verify: state.verify,
  };
}

export function describeSimpleFunction(
  name: string,
  description: FunctionDescription,
  backend: Backend,
): Partial<State> {
  const { route } = description;
  return {
    ...codeState(description.code),
    labels: description.labels,
    runtime: description.runtime,
    ...namedSettings(description, settingKeys),
    version: description.version ?? null,
    detected_handler_style: description.pickedStyle ?? null,

    url: route?.url ?? null,
    methods: route?.methods ?? [],

    env_vars: description.env,

    invoke_url: route ? backend.baseUrl + basePathOf(route.url) : null,
    app_url: route ? appUrlOf(backend.appUrlPattern, name) : null,
    status: description.status,
    expires_at: description.expiresAt ?? null,
  };
}
