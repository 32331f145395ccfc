// What the engine's tests share: a real store and engine, and short ways to make Fission's objects.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { saveArchive } from "#backends/fission/archives.ts";
import {
  type Archive,
  type Environment,
  Environments,
  type FissionFunction,
  Functions,
  type Package,
  Packages,
} from "#backends/fission/objects/kinds.ts";
import { bundleOf, writeZip } from "#bundle/index.ts";
import type { InvokeRequest } from "#invocation/runner.ts";
import { SqliteStore } from "#store/sqlite/store.ts";
import { silentLog } from "#support/log.ts";
import { eventually } from "#test/eventually.ts";
import { cacheDirectory, scratchDirectory } from "#test/files.ts";
import { type EngineOptions, LocalEngine } from "./engine.ts";

/** One bare file, or the files of a zip. */
export type Code = string | Record<string, string>;

export interface Deployment extends Partial<FissionFunction["spec"]> {
  entrypoint?: string;
  in?: string;
}

export class Tenant {
  constructor(
    readonly store: SqliteStore,
    readonly engine: LocalEngine,
    readonly namespace: string,
  ) {}

  key(name: string) {
    return { namespace: this.namespace, name };
  }

  environment(name: string, image: string, spec: Partial<Environment["spec"]> = {}) {
    return this.store.create(Environments, {
      metadata: this.key(name),
      spec: {
        version: 3,
        runtime: { image: `ghcr.io/fission/${image}-env` },
        builder: { image: `ghcr.io/fission/${image}-builder`, command: "build" },
        ...spec,
      },
    });
  }

  async archive(code: Code): Promise<Archive> {
    if (typeof code === "string") return saveArchive(this.engine.archives, this.namespace, Buffer.from(code));
    const files = Object.entries(code).map(([path, text]) => ({
      path,
      content: Buffer.from(text),
      executable: path.endsWith(".sh"),
    }));
    return saveArchive(this.engine.archives, this.namespace, await writeZip(bundleOf(files).files));
  }

  package(name: string, spec: Partial<Package["spec"]>, status?: Package["status"]) {
    const metadata = this.key(name);
    return this.store.create(Packages, {
      metadata,
      spec: { environment: this.key("node"), ...spec },
      status,
    });
  }

  function(name: string, { entrypoint, in: environment = "node", ...spec }: Deployment = {}) {
    return this.store.create(Functions, {
      metadata: this.key(name),
      spec: {
        environment: this.key(environment),
        package: { packageref: this.key(name), functionName: entrypoint },
        InvokeStrategy: {},
        ...spec,
      },
    });
  }

  async deploy(name: string, code: Code, deployment: Deployment = {}) {
    const environment = this.key(deployment.in ?? "node");
    await this.package(name, { environment, deployment: await this.archive(code) });
    return this.function(name, deployment);
  }

  answer(name: string, call: Partial<InvokeRequest> = {}) {
    return this.engine.call(this.key(name), { method: "GET", path: "/", headers: new Headers(), ...call });
  }

  async call(name: string, call: Partial<InvokeRequest> = {}) {
    const { response, ...rest } = await this.answer(name, call);
    return { ...rest, status: response.status, headers: response.headers, text: await response.text() };
  }

  /** The body of a call that has to succeed. */
  async text(name: string, path = "/") {
    const { text, failure } = await this.call(name, { path });
    if (failure) throw new Error(failure);
    return text;
  }

  /** The Package, once its build has ended. */
  built(name: string) {
    return eventually(async () => {
      const owner = await this.store.get(Packages, this.key(name));
      if (!owner || !["succeeded", "failed"].includes(owner.status?.buildstatus ?? ""))
        throw new Error("Not built");
      return owner;
    }, 100_000);
  }
}

export type Bench = Awaited<ReturnType<typeof startBench>>;

/** An engine with one tenant, who has an Environment named `node`. */
export async function startBench(options: Partial<EngineOptions> = {}) {
  const dataDirectory = options.dataDirectory ?? scratchDirectory();
  const store = new SqliteStore(join(dataDirectory, "objects.db"));
  const engine = await LocalEngine.start({
    store,
    dataDirectory,
    cacheDirectory,
    log: silentLog,
    ...options,
  });
  const tenantOf = async (namespace: string) => {
    const tenant = new Tenant(store, engine, namespace);
    if (!(await store.get(Environments, tenant.key("node")))) await tenant.environment("node", "node");
    return tenant;
  };
  const stop = async () => {
    await engine.stop();
    store.close();
  };
  return Object.assign(await tenantOf("acme"), {
    dataDirectory,
    tenantOf,
    [Symbol.asyncDispose]: stop,
    stop,
  });
}

/** A Node handler with this body. `id` tells its process from any other. */
export function handler(body: string) {
  return `const fs = require("fs"), id = require("crypto").randomUUID();
    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    module.exports = async ({ request, response }) => { ${body} };`;
}

/** The processes whose command line holds this text. */
export function processesNaming(text: string) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(text);
    } catch {
      return false;
    }
  });
}

/** Sets environment variables until the result is disposed of. */
export function withVariables(variables: Record<string, string>): Disposable {
  const before = Object.keys(variables).map((name) => [name, process.env[name]] as const);
  Object.assign(process.env, variables);
  return {
    [Symbol.dispose]() {
      for (const [name, value] of before) {
        if (value === undefined) delete process.env[name];
        else process.env[name] = value;
      }
    },
  };
}
