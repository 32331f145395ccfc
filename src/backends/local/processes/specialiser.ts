import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { holdsCode } from "#backends/fission/archives.ts";
import {
  type Archive,
  type Environment,
  Environments,
  type FissionFunction,
  type Package,
  Packages,
} from "#backends/fission/objects/kinds.ts";
import { recordIn } from "#backends/fission/version-package.ts";
import { buildStatusOf } from "#backends/local/builds/build-status.ts";
import { type EngineContext, getReferenced } from "#backends/local/context.ts";
import type { NetworkKind } from "#backends/local/sandbox/network/networks.ts";
import { languageOf } from "#backends/local/toolchains.ts";
import { addressVariables } from "#functions/function-token.ts";
import { servingIn } from "#invocation/serving.ts";
import { PRIVATE_HOST_VARIABLE } from "#languages/adapter.ts";
import { ConfigMaps, type Secret, Secrets } from "#store/core-kinds.ts";
import { isCandidate, labels } from "#store/labels.ts";
import type { ObjectKey } from "#store/store.ts";
import { retry } from "#support/async.ts";
import { coded, say } from "#support/messages/index.ts";
import { isDataKey } from "#support/names.ts";
import { isDiskFull, Problem } from "#support/problem.ts";
import type { CodeCache } from "./code-cache.ts";
import { mayBeTakenOver } from "./loaded-candidates.ts";
import { executorOf, memoryLimitOf, millisecondsOf } from "./policy.ts";
import { type OutputListener, ProcessOutput } from "./process-output.ts";
import type { RuntimeProcess } from "./runtime-process.ts";
import type { WarmPool } from "./warm-pool.ts";

/** Turns a generic process into one that serves a Function, as Fission's fetcher does with a pod. */
export class Specialiser {
  readonly #outputs = new WeakMap<RuntimeProcess, ProcessOutput>();

  constructor(
    private readonly context: EngineContext,
    private readonly pool: WarmPool,
    private readonly code: CodeCache,
    private readonly options: { onOutput?: OutputListener; platformUrl?: string },
  ) {}

  /** `signal` kills the process when nobody is waiting for it any more. */
  start(fn: FissionFunction, signal: AbortSignal): Promise<RuntimeProcess> {
    // A spare that started before the disk filled has its folder on disk. Later spares use memory.
    return retry(
      () => this.#specialise(fn, signal),
      (error, failures) => isDiskFull(error) && failures <= this.context.limits.warmProcesses && 0,
    );
  }

  /** Gives a candidate's process to the Function that it was loaded for, with what it has printed. */
  takeOver(process: RuntimeProcess, fn: FissionFunction, signal: AbortSignal): RuntimeProcess {
    signal.addEventListener("abort", () => process.kill());
    this.#outputs.get(process)?.redirect(sourceOfOutput(fn));
    return process;
  }

  async #specialise(fn: FissionFunction, signal: AbortSignal): Promise<RuntimeProcess> {
    if (executorOf(fn) === "container") {
      throw new Problem("unavailable", coded("container_needs_cluster"));
    }
    const { store, limits } = this.context;
    const environment = await getReferenced(store, Environments, fn, fn.spec.environment);
    const owner = await getReferenced(store, Packages, fn, fn.spec.package.packageref);
    const archive = deploymentOf(owner);
    const files = await this.#readMountedFiles(fn);
    const { version, keeparchive: keepArchive = false } = environment.spec;
    const codeName = version === 1 ? "user" : "deployarchive";
    const { onOutput, platformUrl } = this.options;
    const { namespace } = fn.metadata;
    const output = new ProcessOutput(sourceOfOutput(fn), onOutput, mayBeTakenOver(fn));
    const record = recordIn(owner);
    // The address is not stored with a version, since the next start may have another port.
    const addresses = platformUrl && record?.tokenHash && addressVariables(platformUrl, namespace);
    const seconds = fn.spec.InvokeStrategy.ExecutionStrategy?.SpecializationTimeout ?? 0;

    const network = await this.#networkOf(namespace, Boolean(record?.settings.startCommand), (line) =>
      output.add({ stream: "stderr", line, version: record?.number }),
    );

    const process = await this.pool.take(languageOf(environment), network, namespace);
    process.assignTo(namespace);
    this.#outputs.set(process, output);
    signal.addEventListener("abort", () => process.kill());
    try {
      signal.throwIfAborted();
      const placed = this.code.place(
        { owner: owner.metadata, archive, keepArchive, isBuilt: Boolean(record && owner.spec.source) },
        join(process.directory, "userfunc", codeName),
      );
      process.beforeRemoval = () => placed.then((giveBack) => giveBack?.());
      await allOrFirstError([
        process.limitMemory(memoryLimitOf(fn, environment)),
        placed,
        ...[...files].map(([path, content]) => writeInto(join(process.directory, path), content)),
      ]);
      await process.load({
        codeName,
        entrypoint: version === 1 ? "" : (fn.spec.package.functionName ?? ""),
        env: { ...variablesOf(environment), ...addresses, ...(record && { [PRIVATE_HOST_VARIABLE]: "1" }) },
        timeoutMs: Math.max(limits.loadMs, millisecondsOf(seconds)),
        version: { id: record?.id, number: record?.number ?? servingIn(fn)?.version },
        onLine: (line) => output.add(line),
      });
      return process;
    } catch (error) {
      process.kill();
      throw error;
    }
  }

  /** A process that listens on a port needs a network of its own, even if its tenant has the machine's. */
  async #networkOf(namespace: string, listens: boolean, warn: (line: string) => void): Promise<NetworkKind> {
    const { networks } = this.context.sandbox;
    const kind = networks.kindFor(namespace);
    networks.require(kind);
    if (kind === "private" || !listens) return kind;
    const lack = await networks.lackOf("outbound");
    if (!lack) return "outbound";
    warn(say("server_port_open", { cause: lack.reason }));
    return "host";
  }

  async #readMountedFiles(fn: FissionFunction): Promise<Map<string, Buffer>> {
    const files = new Map<string, Buffer>();
    const add = (root: string, name: string, encoding: BufferEncoding, data: Secret["data"] = {}): void => {
      for (const [key, value] of Object.entries(data)) {
        if (![fn.metadata.namespace, name, key].every(isDataKey)) {
          throw new Problem("invalid", coded("key_not_a_file_name", { key, name }));
        }
        files.set(join(root, fn.metadata.namespace, name, key), Buffer.from(value, encoding));
      }
    };
    for (const reference of fn.spec.secrets ?? []) {
      const secret = await getReferenced(this.context.store, Secrets, fn, reference);
      add("secrets", reference.name, "base64", secret.data);
    }
    for (const reference of fn.spec.configmaps ?? []) {
      const configMap = await getReferenced(this.context.store, ConfigMaps, fn, reference);
      add("configs", reference.name, "utf8", configMap.data);
      add("configs", reference.name, "base64", configMap.binaryData);
    }
    return files;
  }
}

/** What a version prints beside the live one is its function's. */
export function sourceOfOutput(fn: FissionFunction): ObjectKey {
  const { namespace, name, labels: marks } = fn.metadata;
  const isAside = isCandidate(fn) && servingIn(fn);
  return { namespace, name: (isAside && marks?.[labels.function]) || name };
}

function deploymentOf(owner: Package): Archive {
  const { name } = owner.metadata;
  const status = buildStatusOf(owner);
  if (status === "failed") {
    const log = owner.status?.buildlog?.slice(-2000) ?? "";
    throw new Problem("build_failed", `${say("package_build_failed", { name })}\n${log}`.trim());
  }
  if (status === "pending" || status === "running") {
    throw new Problem("unavailable", coded("package_not_built", { name, status }));
  }
  if (!holdsCode(owner.spec.deployment))
    throw new Problem("invalid", coded("package_without_deployment", { name }));
  return owner.spec.deployment;
}

/** The plain values in the Environment's container, which is Fission's only way to set variables. */
function variablesOf(environment: Environment): Record<string, string> {
  const entries = environment.spec.runtime.container?.env;
  const variables: Record<string, string> = {};
  for (const entry of Array.isArray(entries) ? entries : []) {
    if (typeof entry?.name === "string" && typeof entry.value === "string")
      variables[entry.name] = entry.value;
  }
  return variables;
}

async function writeInto(path: string, content: Buffer): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
}

/** Waits for all the work before it throws, so that nothing writes to a folder that is being removed. */
async function allOrFirstError(work: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(work);
  await Promise.all(work);
}
