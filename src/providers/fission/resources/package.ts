import { basename } from "node:path";
import { type Bundle, bundleOf } from "#bundle/index.ts";
import { holdsCode } from "#fission/archives.ts";
import { authoredArchive, identifyCode, isSameCode, readCode } from "#fission/code-identity.ts";
import { type Package, Packages } from "#fission/objects/kinds.ts";
import {
  addPackage,
  type PackageRequest,
  packageFor,
  refreshFunctions,
  removeTrial,
  replaceCode,
} from "#fission/package-deploy.ts";
import { getExisting, modify } from "#objects/writes.ts";
import {
  type CodeSource,
  codeAttributes,
  codeState,
  loadCode,
  planCode,
  unknownCode,
} from "#providers/common/code.ts";
import { timeoutMs } from "#providers/common/timeouts.ts";
import { dnsLabel } from "#providers/common/validators.ts";
import { type Backend, backendOf, type Context } from "#providers/fission/backend.ts";
import {
  identityAttributes,
  identityState,
  importIdentity,
  keyOf,
  planIdentity,
  relabel,
  trackedLabels,
} from "#providers/fission/identity.ts";
import { deleteAndWait, suggestImport } from "#providers/fission/object-resource.ts";
import { withDeadline } from "#support/async.ts";
import * as tf from "#terraform/index.ts";

// A path is computed only so that the plan may keep the old one while the code in it is the same.
const path = { optional: true, computed: true, stable: true };

const schema = {
  ...identityAttributes,
  environment: tf.string("The Environment that builds and runs it.", {
    required: true,
    validate: dnsLabel(),
  }),
  source_dir: tf.string("The directory with the code. Give this or `code_path`.", path),
  code_path: tf.string("A zip, or one file.", path),
  ...codeAttributes,
  code_hash: tf.string("Any text. When it changes, the code is read, built and deployed again."),
  build_command: tf.string(
    "What the builder runs in place of its default. It is split at spaces, with no shell.",
  ),
  build: tf.bool(
    "Whether the code goes through the builder. Unless given: if there is a `build_command`, or the Environment has a builder and the code has dependencies.",
    {
      optional: true,
      computed: true,
      stable: true,
    },
  ),
  build_status: tf.string("`succeeded`, or `none` where nothing was built.", { computed: true }),
  build_log: tf.string("What the builder printed.", { computed: true }),
};

type State = tf.State<typeof schema>;
type Config = tf.Planned<typeof schema>;

export const fissionPackage = tf.defineResource({
  description:
    "Code for functions, exactly as Fission takes it. The apply waits for the build, and fails with its log.",
  schema,

  validate({ source_dir, code_path, build, build_command }, report) {
    if (typeof source_dir === "string" && typeof code_path === "string") {
      report.error("Invalid combination", "Give only one of source_dir and code_path.", "code_path");
    }
    if (build === false && build_command !== null)
      report.warn("build_command is ignored", "build is false.", "build_command");
  },

  async plan({ config, prior }, context: Context) {
    const identity = planIdentity(config, prior, context);
    const { source_dir, code_path } = config;
    const paths = tf.knownPart(config, ["source_dir", "code_path", "excludes"]);
    const source = paths === tf.UNKNOWN ? tf.UNKNOWN : sourceOf(paths);
    if (!source && !prior)
      throw new tf.DiagnosticError("No code", "Give one of source_dir and code_path.", "source_dir");

    // A changed trigger may mean that another resource is about to rewrite the files.
    const code =
      prior && isTriggered(config, prior) ? unknownCode : source && (await planCode(source, prior, context));
    if (prior && !code && !callsForRedeploy(config, prior))
      return { ...identity, source_dir: prior.source_dir, code_path: prior.code_path };
    return {
      ...identity,
      source_dir,
      code_path,
      ...code,
      build: config.build ?? tf.UNKNOWN,
      build_status: tf.UNKNOWN,
    };
  },

  async create({ planned, config, checkpoint }, context) {
    const backend = backendOf(context);
    const site = { ...backend, signal: withDeadline(context.signal, timeoutMs(planned, "create")) };
    const wanted = await packageFor(site, await requestOf(backend, planned, config));
    wanted.metadata.labels = planned.labels ?? undefined;
    const pkg = await addPackage(site, wanted).catch(suggestImport(wanted.metadata));
    const state = await stateOf(pkg, planned, backend);
    checkpoint(state);
    await refreshFunctions(backend.store, pkg);
    return state;
  },

  async update({ planned, config, prior }, context) {
    const backend = backendOf(context);
    const site = { ...backend, signal: withDeadline(context.signal, timeoutMs(planned, "update")) };
    const request = await requestOf(backend, planned, config);
    const isNewCode = !isSameCode(request.code, prior.source_hash ?? "");
    if (isNewCode || isTriggered(config, prior) || callsForRedeploy(config, prior)) {
      await refreshFunctions(backend.store, await replaceCode(site, await packageFor(site, request)));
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
    await removeTrial(backendOf(context).store, keyOf(backendOf(context), state));
    await deleteAndWait(Packages, state, context);
  },

  // Terraform lets a plan keep "" in place of a configured path, but not null.
  import: (id, context) => ({ ...importIdentity(id, context), source_dir: "", code_path: "" }),
});

function sourceOf({
  source_dir,
  code_path,
  excludes,
}: Pick<State, "source_dir" | "code_path" | "excludes">): CodeSource | undefined {
  if (source_dir) return { attribute: "source_dir", kind: "directory", path: source_dir, excludes };
  return code_path ? { attribute: "code_path", kind: "file", path: code_path, excludes } : undefined;
}

/** Setting a trigger for the first time, as after an import, is not a change of it. */
function isTriggered({ code_hash }: Config, prior: State): boolean {
  return (
    code_hash === tf.UNKNOWN ||
    (code_hash !== null && prior.code_hash !== null && code_hash !== prior.code_hash)
  );
}

function callsForRedeploy(config: Config, prior: State): boolean {
  return (
    config.environment !== prior.environment ||
    config.build_command !== prior.build_command ||
    (config.build ?? prior.build) !== prior.build ||
    prior.build_status === "failed"
  );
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
    build_status: pkg.status?.buildstatus || "pending",
    build_log: pkg.status?.buildlog ?? "",
  };
}
