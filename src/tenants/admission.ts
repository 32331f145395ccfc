import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { ArchiveStore } from "#backends/fission/archives.ts";
import {
  type FissionFunction,
  Functions,
  HttpTriggers,
  type Package,
  Packages,
} from "#backends/fission/objects/kinds.ts";
import { routeOfTrigger } from "#backends/fission/routes.ts";
import { isZip, readZip } from "#bundle/index.ts";
import type { Declarations } from "#functions/declarations.ts";
import type { FunctionService } from "#functions/service.ts";
import { labelSet } from "#functions/spec.ts";
import { ConfigMaps, Secrets } from "#store/core-kinds.ts";
import { annotations, labels, OPERATOR } from "#store/labels.ts";
import type { ApiObject, Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { valueAt } from "#support/json.ts";
import { coded, say } from "#support/messages/index.ts";
import { isDnsLabel } from "#support/names.ts";
import { Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import { allowedKinds } from "./allowlist.ts";
import { labelRefusals, type Refusal, refusalIf, refuse, type TenantPolicy } from "./policy.ts";
import { is, isShared, isVisible, readOnlyAnnotations, writableAnnotations } from "./visible.ts";

export interface TenantArchives extends ArchiveStore {
  owns(namespace: string, url: string): Promise<boolean>;
}

const envelope = z.looseObject({
  metadata: z.looseObject({
    name: z.string().refine(isDnsLabel, say("bad_name", { limit: 63 })),
    uid: z.string().optional(),
    resourceVersion: z.string().optional(),
    labels: labelSet.optional(),
    annotations: z.record(z.string(), z.string().max(64 * 1024)).optional(),
  }),
});

/** Names of Secrets that Fission or the platform may make later, so that no function can wait for one. */
export const RESERVED_NAMES = /^(fission-internal-|sless-platform-)/;

/** Decides whether a tenant may write an object. Objects are as the tenant sees them. */
export class Admission {
  constructor(
    private readonly store: ObjectStore,
    private readonly archives: TenantArchives,
    private readonly policy: TenantPolicy,
    private readonly others: { functions: Pick<FunctionService, "checkRoute">; declarations: Declarations },
  ) {}

  /** Whatever an administrator put in the current object may stay there, as long as it is not changed. */
  async admit<T extends ApiObject>(kind: Kind<T>, object: T, current: T | undefined): Promise<void> {
    const allowed = allowedKinds.find((entry) => entry.kind === kind);
    if (!allowed) throw new Problem("forbidden", coded("kind_not_writable", { kinds: kind.plural }));
    validated(envelope, object);
    const { apiVersion: _version, kind: _kind, metadata: _metadata, ...body } = object;
    validated(allowed.body, body);

    const refusals = [
      ...allowed.refusals(object, this.policy),
      ...(is(Functions, kind, object) ? await this.#mountRefusals(object) : []),
      ...(is(Packages, kind, object) ? await this.#archiveRefusals(object) : []),
    ];
    const isNew = ({ field }: Refusal): boolean =>
      !current || !isDeepStrictEqual(valueAt(object, field), valueAt(current, field));
    refuse([...metadataRefusals(kind, object), ...refusals.filter(isNew)]);

    if (is(HttpTriggers, kind, object)) await this.others.functions.checkRoute(routeOfTrigger(object));
  }

  /** The parts of a declared function cannot be edited one by one, since the operator would repair them. */
  admitChangeOf({ metadata: { namespace, labels: marks } }: ApiObject): void {
    const name = marks?.[labels.function];
    if (name && this.others.declarations.find({ namespace, name }))
      throw new Problem("conflict", coded("part_of_declared_function", { name }));
  }

  /** Fission's fetcher would unpack an entry such as `../x` outside the function's folder. */
  async checkArchive(bytes: Uint8Array): Promise<void> {
    if (isZip(bytes)) await readZip(bytes, this.policy.archiveLimits);
  }

  async #mountRefusals({ metadata: { namespace }, spec }: FissionFunction): Promise<Refusal[]> {
    const refusals: Refusal[] = [];
    for (const field of ["secrets", "configmaps"] as const) {
      const kind = field === "secrets" ? Secrets : ConfigMaps;
      for (const [index, { name }] of (spec[field] ?? []).entries()) {
        const reason = say("object_is_platforms", { kind: kind.kind, name });
        if (await this.#isPlatforms(kind, { namespace, name }))
          refusals.push({ field: `spec.${field}.${index}.name`, reason });
      }
    }
    return refusals;
  }

  async #isPlatforms(kind: Kind, key: ObjectKey): Promise<boolean> {
    const stored = await this.store.get(kind, key);
    return RESERVED_NAMES.test(key.name) || (stored !== undefined && !isVisible(kind, stored));
  }

  async #archiveRefusals({ metadata, spec }: Package): Promise<Refusal[]> {
    const refusals: Refusal[] = [];
    for (const field of ["source", "deployment"] as const) {
      const { literal, url } = spec[field] ?? {};
      if (literal) await this.checkArchive(Buffer.from(literal, "base64"));
      if (url && !(await this.archives.owns(metadata.namespace, url))) {
        refusals.push({
          field: `spec.${field}.url`,
          reason: say("not_own_archive"),
        });
      }
    }
    return refusals;
  }
}

function metadataRefusals(kind: Kind, { metadata }: ApiObject): Refusal[] {
  const known = [...writableAnnotations, ...readOnlyAnnotations];
  const reserved = isShared(kind) && RESERVED_NAMES.test(metadata.name);
  return [
    ...refusalIf("metadata.name", reserved && say("name_reserved")),
    ...labelRefusals("metadata.labels", metadata.labels),
    ...refusalIf(
      `metadata.annotations.${annotations.managedBy}`,
      metadata.annotations?.[annotations.managedBy] === OPERATOR && say("value_reserved"),
    ),
    ...Object.keys(metadata.annotations ?? {})
      .filter((key) => !known.includes(key))
      .map((key) => ({
        field: `metadata.annotations.${key}`,
        reason: say("annotations_not_allowed"),
      })),
    ...["finalizers", "ownerReferences"].flatMap((field) =>
      refusalIf(`metadata.${field}`, field in metadata && say("not_allowed")),
    ),
  ];
}
