// Kubernetes gives a restored object a new uid, and counts its generations from 1 again. Whatever names either is rewritten.

import { Packages } from "#backends/fission/objects/kinds.ts";
import { notes } from "#backends/pods/kinds.ts";
import { FunctionJobs } from "#controller/objects.ts";
import { ConfigMaps, Deployments, Services } from "#store/core-kinds.ts";
import { annotations, isPlatformMade } from "#store/labels.ts";
import type { Kind, Labels } from "#store/store.ts";
import { parseJson } from "#support/json.ts";
import { type SavedObject, WITH_STATUS } from "./contents.ts";

const UID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** The saved objects that have been made again so far, by the uid that each had. */
export class Identities {
  readonly #made = new Map<string | undefined, { uid: string; generation?: number }>();

  add({ metadata: { uid, generation } }: SavedObject, made: SavedObject): void {
    this.#made.set(uid, { uid: made.metadata.uid ?? "", generation });
  }

  /** The object as the new cluster is to have it. Tenants' own text stays as it is, even if it holds a uid. */
  translate(kind: Kind, saved: SavedObject): SavedObject {
    const { namespace, name, labels, finalizers, ownerReferences = [] } = saved.metadata;
    // The garbage collector would delete an object whose owner it cannot find.
    const owners = ownerReferences.filter(({ uid = "" }) => this.#made.has(uid));
    const metadata = {
      ...{ namespace, name, finalizers },
      ...this.#withNewUids({ labels, ownerReferences: owners.length > 0 ? owners : undefined }),
      annotations: this.#annotationsOf(kind, saved),
    };
    const object = {
      ...saved,
      metadata,
      status: WITH_STATUS.includes(kind) ? statusOf(kind, saved) : undefined,
    };
    if (kind === Deployments) object.spec = this.#withNewUids(saved.spec);
    if (kind === Services) object.spec = this.#withNewUids(withoutAddresses(saved.spec));
    if (kind === ConfigMaps && isPlatformMade(saved)) object.data = saved.data && this.#records(saved.data);
    return object;
  }

  #annotationsOf(kind: Kind, { metadata }: SavedObject): Labels {
    const { [annotations.firstUid]: firstUid = metadata.uid ?? "", ...marks } = metadata.annotations ?? {};
    const {
      [annotations.edition]: edition,
      [annotations.changedBy]: author,
      [notes.release]: release,
    } = marks;
    if (edition) marks[annotations.edition] = this.#editionOf(marks[annotations.owner], edition);
    if (author) {
      const { generation, ...rest } = Object(parseJson(author));
      marks[annotations.changedBy] = JSON.stringify({
        ...rest,
        generation: renumbered(generation, metadata.generation),
      });
    }
    const [owner, generation] = release?.split("/") ?? [];
    if (generation) marks[notes.release] = `${owner}/${this.#editionOf(owner, generation)}`;
    return { ...this.#records(marks), ...(kind === FunctionJobs && { [annotations.firstUid]: firstUid }) };
  }

  /** A function's record and a version's are JSON, and have the uid and the generation of the object that declares it. */
  #records(texts: Labels): Labels {
    const renumber = (_: string, value: unknown): unknown => {
      const { owner, edition } = Object(value);
      return typeof edition === "string"
        ? { ...Object(value), edition: this.#editionOf(owner, edition) }
        : value;
    };
    const entries = Object.entries(texts).map(([key, text]) => {
      const record = text.includes('"edition"') ? parseJson(text) : undefined;
      return [key, record ? JSON.stringify(record, renumber) : text];
    });
    return this.#withNewUids(Object.fromEntries(entries));
  }

  /** An edition that is no number marks a change through another door. */
  #editionOf(owner: string | undefined, edition: string): string {
    const made = owner === undefined ? undefined : this.#made.get(owner);
    return made && /^\d+$/.test(edition) ? String(renumbered(Number(edition), made.generation)) : edition;
  }

  #withNewUids<T>(value: T): T {
    return JSON.parse(JSON.stringify(value).replace(UID, (uid) => this.#made.get(uid)?.uid ?? uid));
  }
}

/** What was true of the latest generation is true of the first now, and what was out of date stays so. */
function renumbered(generation: unknown, latest: number | undefined): number {
  return generation === latest ? 1 : 0;
}

function statusOf(kind: Kind, { metadata, status }: SavedObject): SavedObject["status"] {
  if (!status) return undefined;
  // Its builder is gone, and Fission takes up only a build that is pending.
  const isCutOff = kind === Packages && status.buildstatus === "running";
  return JSON.parse(
    JSON.stringify({ ...status, ...(isCutOff && { buildstatus: "pending" }) }),
    (key, value) => (key === "observedGeneration" ? renumbered(value, metadata.generation) : value),
  );
}

/** The new cluster has ranges of its own. */
function withoutAddresses(spec: SavedObject["spec"] = {}): SavedObject["spec"] {
  const { clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy, ...rest } = spec;
  return clusterIP === "None" ? { ...rest, clusterIP } : rest;
}
