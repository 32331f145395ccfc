// Functions that Terraform's plain resources, kubectl or Fission's CLI made.

import {
  Environments,
  type FissionFunction,
  Functions,
  HttpTriggers,
  Packages,
} from "#backends/fission/objects/kinds.ts";
import { bundleOf } from "#bundle/index.ts";
import { noSuchFunction } from "#functions/deploy-request.ts";
import { adopted, codePath, excludesFor, exportZip } from "#functions/export.ts";
import { type FunctionRoute, routeKey } from "#functions/function-route.ts";
import type { PlainFunctions, Source } from "#functions/plain-functions.ts";
import { languageOfImage } from "#languages/index.ts";
import { type ApiObject, formatKey, type Kind, type ObjectKey, type ObjectStore } from "#store/store.ts";
import type { Attributes } from "#support/hcl.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { pickBy } from "#support/records.ts";
import { holdsCode } from "./archives.ts";
import { createPackage } from "./builds.ts";
import { authoredArchive, readCode } from "./code-identity.ts";
import type { DeployTarget } from "./deploy-target.ts";
import { packageFor, replaceCode } from "./package-deploy.ts";
import { type FunctionObjects, getObjects, listObjects } from "./stored-function.ts";
import {
  functionAttributes,
  ownersLabels,
  routeAttributes,
  scheduleAttributes,
} from "./terraform-attributes.ts";
import { routeTrigger } from "./triggers.ts";

type PlainObjects = FunctionObjects & { fn: FissionFunction };

export class FissionPlainFunctions implements PlainFunctions {
  constructor(
    private readonly target: DeployTarget,
    /** The store as a tenant may use it. */
    private readonly storeOf: (namespace: string) => ObjectStore,
  ) {}

  async source(key: ObjectKey): Promise<Source & { isBare: boolean }> {
    const { fn, pkg, environment } = await this.#objectsOf(key);
    const archive = pkg && authoredArchive(pkg);
    if (!archive) throw new Problem("conflict", coded("function_without_code", { name: key.name }));
    const code = await readCode(key.namespace, archive, this.target);
    const language = environment && languageOfImage(environment.spec.runtime.image);
    const entrypoint = fn.spec.package.functionName || undefined;
    if (!(code instanceof Uint8Array))
      return {
        bundle: code,
        path: language?.sourceFile(entrypoint, code) ?? code.files[0]?.path ?? "",
        isBare: false,
      };
    const path = language?.sourceFile(entrypoint) ?? "function";
    return { bundle: bundleOf([{ path, content: code, executable: false }]), path, isBare: true };
  }

  /** Other functions that share the Package get the new code too, as they would from Fission's own tools. */
  replaceCode(...[key, edit, { signal, onWait }]: Parameters<PlainFunctions["replaceCode"]>): Promise<void> {
    const target = { ...this.target, signal, onWait };
    return target.lock.run(formatKey(key), async () => {
      const { pkg } = await this.#objectsOf(key);
      if (!pkg) throw new Problem("conflict", coded("function_without_package", { name: key.name }));
      let wasBare = false;
      const code = await edit(async () => {
        const source = await this.source(key);
        wasBare = source.isBare;
        return source;
      });
      const wanted = await packageFor(target, {
        key: { namespace: pkg.metadata.namespace, name: pkg.metadata.name },
        environment: pkg.spec.environment.name,
        code,
        isBare: wasBare && code.files.length === 1,
        buildCommand: pkg.spec.buildcmd || undefined,
        build: holdsCode(pkg.spec.source) || undefined,
      });
      await replaceCode(target, wanted);
    });
  }

  /** It writes as the tenant, so that the copy gets nothing that the tenant could not have asked for. */
  async clone(key: ObjectKey, name: string, route: FunctionRoute | undefined): Promise<void> {
    const { fn, pkg } = await this.#objectsOf(key);
    const store = this.storeOf(key.namespace);
    const [copy, packageKey] = [
      { ...key, name },
      { ...key, name: `${name}-pkg` },
    ];
    const made: [Kind, ObjectKey][] = [];
    try {
      const spec = {
        ...fn.spec,
        package: pkg ? { ...fn.spec.package, packageref: packageKey } : fn.spec.package,
      };
      await store.create(Functions, { metadata: copy, spec });
      made.push([Functions, copy]);
      if (pkg) {
        await createPackage(store, { metadata: packageKey, spec: pkg.spec });
        made.push([Packages, packageKey]);
      }
      // A tenant may not write the marks that the platform's own routes have.
      if (route)
        await store.create(HttpTriggers, { metadata: routeKey(copy), spec: routeTrigger(copy, route).spec });
    } catch (error) {
      for (const [kind, key] of made) await store.delete(kind, key);
      throw error;
    }
  }

  async export(key: ObjectKey): Promise<Uint8Array> {
    // The provider sees the objects as their tenant does, without the prefix of their routes.
    const objects = (await listObjects(this.storeOf(key.namespace), key.namespace)).find(
      (it) => it.key.name === key.name,
    );
    if (!objects?.fn) throw noSuchFunction(key);
    const { fn, pkg, routes, schedules } = objects;
    // A container has no Package.
    const source = pkg && (await this.source(key));
    const resource = (type: string, { metadata }: ApiObject, attributes: Attributes): string =>
      adopted(type, metadata, { ...pickBy(attributes, isSet), labels: ownersLabels(metadata.labels) });
    const blocks = [
      pkg &&
        source &&
        resource("fission_package", pkg, {
          environment: pkg.spec.environment.name,
          ...(source.isBare
            ? { code_path: codePath(source.path) }
            : { source_dir: codePath(), excludes: await excludesFor(source.bundle) }),
          build_command: pkg.spec.buildcmd || null,
        }),
      resource("fission_function", fn, functionAttributes(fn)),
      ...routes.map((route) => resource("fission_http_trigger", route, routeAttributes(route.spec))),
      ...schedules.map((timer) => resource("fission_time_trigger", timer, scheduleAttributes(timer))),
    ];
    return exportZip(
      blocks.filter((block) => block !== undefined),
      source?.bundle ?? bundleOf([]),
    );
  }

  async imageOfEnvironment(key: ObjectKey): Promise<string | undefined> {
    return (await this.target.store.get(Environments, key))?.spec.runtime.image;
  }

  async #objectsOf(key: ObjectKey): Promise<PlainObjects> {
    const { fn, ...objects } = await getObjects(this.target.store, key);
    if (!fn) throw noSuchFunction(key);
    return { fn, ...objects };
  }
}

/** An import leaves an empty list unset, so writing one would be a change. */
function isSet(value: unknown): boolean {
  return !Array.isArray(value) || value.length > 0;
}
