import { basename } from "node:path";
import { holdsCode } from "#backends/fission/archives.ts";
import { authoredArchive, identifyCode, readCode } from "#backends/fission/code-identity.ts";
import { Environments, type Package, Packages } from "#backends/fission/objects/kinds.ts";
import {
  addPackage,
  isSettled,
  lacksBuilder,
  type PackageRequest,
  type PackageSite,
  packageFor,
  removeStagingPackage,
  replaceCode,
  settle,
} from "#backends/fission/package-deploy.ts";
import { type Bundle, bundleOf } from "#bundle/index.ts";
import { type BuildTimeout, buildTimeout } from "#functions/build-wait.ts";
import { isSameCode } from "#functions/code-identity.ts";
import { codeState, loadCode, planCode, planExcludes } from "#providers/common/code.ts";
import {
  importedPaths,
  noCode,
  plannedSource,
  sourceOf,
  validatePaths,
} from "#providers/common/code-paths.ts";
import { showProgress } from "#providers/common/progress.ts";
import { timeoutMs } from "#providers/common/timeouts.ts";
import { type Backend, backendOf, type Context } from "#providers/fission/backend.ts";
import {
  identityState,
  importIdentity,
  keyOf,
  planIdentity,
  refuseIfIgnored,
  relabel,
  trackedLabels,
  warnIfIgnored,
} from "#providers/fission/identity.ts";
import { deleteAndWait, suggestImport } from "#providers/fission/object-resource.ts";
import { getExisting, modify } from "#store/writes.ts";
import * as tf from "#terraform-plugin/index.ts";
import { schema } from "./package-schema.ts";

const UNSETTLED = "interrupted";

type State = tf.State<typeof schema>;
type Config = tf.Planned<typeof schema>;

export const fissionPackage = tf.defineResource({
  description:
    "Code for functions, passed to Fission unchanged. The apply waits for the build. If the build fails, the apply fails with its log.",
  schema,

  validate(config, report) {
    const { build, build_command } = config;
    validatePaths(config, report);
    if (build === false && build_command !== null)
      report.warn("build_command is ignored", "build is false.", "build_command");
  },

  async plan({ config, prior }, context: Context) {
    await warnIfIgnored(config, prior, context);
    const identity = planIdentity(config, prior, context);
    const { source_dir, code_path, excludes } = config;
    const source = plannedSource(config);
    if (!source && !prior) throw noCode();

    const code = source && (await planCode(source, { config, prior }, context));
    if (prior && !code && !(await callsForRedeploy(config, prior, context)))
      return {
        ...identity,
        source_dir: prior.source_dir,
        code_path: prior.code_path,
        excludes: prior.excludes,
      };
    return {
      ...identity,
      source_dir,
      code_path,
      excludes: planExcludes(excludes, prior),
      ...code,
      build: config.build ?? tf.UNKNOWN,
      build_status: tf.UNKNOWN,
    };
  },

  async create({ planned, config, checkpoint }, context) {
    const backend = backendOf(context);
    using timeout = timeoutOf(planned, "create", context.signal);
    const site = { ...backend, ...timeout };
    await refuseIfIgnored(backend, keyOf(backend, planned));
    const wanted = await prepare(site, await requestOf(backend, planned, config), context);
    wanted.metadata.labels = planned.labels ?? undefined;
    const pkg = await addPackage(site, wanted).catch(suggestImport(wanted.metadata));
    checkpoint(identityState(planned, pkg.metadata));
    return stateOf(await settle(backend.store, pkg), planned, backend);
  },

  async update({ planned, config, prior }, context) {
    const backend = backendOf(context);
    using timeout = timeoutOf(planned, "update", context.signal);
    const site = { ...backend, ...timeout };
    const request = await requestOf(backend, planned, config);
    const isNewCode = !isSameCode(request.code, prior.source_hash ?? "");
    if (isNewCode || (await callsForRedeploy(config, prior, context))) {
      await replaceCode(site, await prepare(site, request, context));
    }
    const pkg = await modify(backend.store, Packages, request.key, ({ metadata }) =>
      relabel(metadata, prior, planned),
    );
    return stateOf(pkg, planned, backend);
  },

  async read(state, { client: { backend } }) {
    if (!backend) return {};
    const pkg = await backend.store.get(Packages, keyOf(backend, state));
    return pkg && stateOf(pkg, state, backend);
  },

  async delete(state, context) {
    await removeStagingPackage(backendOf(context).store, keyOf(backendOf(context), state));
    await deleteAndWait(Packages, state, context);
  },

  import: (id, context) => ({ ...importIdentity(id, context), ...importedPaths, excludes: [] }),
});

/** Setting a trigger for the first time, as after an import, is not a change of it. */
function isTriggered({ code_hash }: Config, prior: State): boolean {
  return (
    code_hash === tf.UNKNOWN ||
    (code_hash !== null && prior.code_hash !== null && code_hash !== prior.code_hash)
  );
}

async function callsForRedeploy(config: Config, prior: State, context: Context): Promise<boolean> {
  return (
    isTriggered(config, prior) ||
    config.environment !== prior.environment ||
    config.build_command !== prior.build_command ||
    (config.build ?? prior.build) !== prior.build ||
    prior.build_status === "failed" ||
    prior.build_status === UNSETTLED ||
    (config.build === null && (await gainedBuilder(prior, context)))
  );
}

async function gainedBuilder(prior: State, { client: { backend }, privateState }: Context): Promise<boolean> {
  if (!backend || !privateState.awaitsBuilder) return false;
  const environment = await backend.store.get(Environments, {
    ...keyOf(backend, prior),
    name: prior.environment,
  });
  return Boolean(environment?.spec.builder?.image);
}

async function prepare(site: PackageSite, request: PackageRequest, context: Context): Promise<Package> {
  const pkg = await packageFor(site, request);
  context.privateState.awaitsBuilder = await lacksBuilder(site, request);
  if (context.privateState.awaitsBuilder) {
    context.warn(
      "The dependencies are not installed",
      `The Environment ${request.environment} has no builder. Give it a builder_image, or set build = false if they are among the files.`,
      "environment",
    );
  }
  return pkg;
}

async function requestOf(backend: Backend, planned: State, config: State): Promise<PackageRequest> {
  const key = keyOf(backend, planned);
  const source = sourceOf(config);
  const code = source
    ? await loadCode(source, planned)
    : await deployedCode(await getExisting(backend.store, Packages, key), backend);
  const [only] = code.files;
  return {
    key,
    environment: planned.environment,
    code,
    isBare: only?.path === (source?.kind === "file" ? basename(source.path) : BARE_NAME),
    buildCommand: planned.build_command ?? undefined,
    build: config.build ?? undefined,
  };
}

/** Stands in for the name that a bare file in a Package does not have. */
const BARE_NAME = "deployarchive";

async function deployedCode(pkg: Package, backend: Backend): Promise<Bundle> {
  const archive = authoredArchive(pkg);
  if (!archive)
    throw new tf.DiagnosticError(
      "No code",
      "The Package holds none. Give source_dir or code_path.",
      "source_dir",
    );
  const code = await readCode(pkg.metadata.namespace, archive, backend);
  return code instanceof Uint8Array
    ? bundleOf([{ path: BARE_NAME, content: code, executable: false }])
    : code;
}

async function stateOf(pkg: Package, state: State, backend: Backend): Promise<Partial<State>> {
  return {
    ...identityState(state, pkg.metadata),
    labels: trackedLabels(state, pkg.metadata.labels),
    ...(await describePackage(pkg, backend)),
  };
}

export async function describePackage(pkg: Package, backend: Backend): Promise<Partial<State>> {
  return {
    ...codeState(await identifyCode(pkg, backend)),
    environment: pkg.spec.environment.name,
    build_command: pkg.spec.buildcmd || null,
    build: holdsCode(pkg.spec.source),
    build_status: isSettled(pkg) ? pkg.status?.buildstatus || "pending" : UNSETTLED,
    build_log: pkg.status?.buildlog ?? "",
  };
}

function timeoutOf(planned: State, step: "create" | "update", signal: AbortSignal): BuildTimeout {
  return buildTimeout(
    signal,
    timeoutMs(planned, step),
    (reason) => reason && showProgress(planned.name, reason),
  );
}
