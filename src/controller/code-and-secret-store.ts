// What the API keeps for an object outside it: its code, its secret variables, and those of its build.

import { randomBytes } from "node:crypto";
import {
  type ArchiveLimits,
  type Bundle,
  checkZippedSize,
  limitsOnceStored,
  readZip,
  zipOf,
} from "#bundle/index.ts";
import { identify } from "#functions/code-identity.ts";
import type { FunctionService } from "#functions/service.ts";
import type { Uploads } from "#functions/uploads/uploads.ts";
import { Secrets } from "#store/core-kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { Metadata, ObjectStore } from "#store/store.ts";
import { coded } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { mapRecord } from "#support/records.ts";
import type { ResourceSpec } from "./objects.ts";

/** They are stored before the object that names them, so they go by its kind and name rather than its uid. */
export type OwnerRef = Pick<Metadata, "namespace" | "name"> & { plural: string };

const HOLDER_LABEL = "sless.io/holder";

export class CodeAndSecretStore {
  constructor(
    private readonly store: ObjectStore,
    private readonly uploads: Uploads,
    private readonly limits: ArchiveLimits,
    private readonly functions: Pick<FunctionService, "findCode">,
  ) {}

  /** With the zip that the code came in, it is not zipped again. */
  async saveCode(owner: OwnerRef, code: Bundle, received?: Uint8Array): Promise<ResourceSpec["archive"]> {
    const key = uploadKeyOf(owner, code.hash);
    const zip = received ?? (await zipOf(code));
    checkZippedSize(zip.length, this.limits);
    await this.uploads.put(key, zip);
    return { key, ...(await identify(code)) };
  }

  /** An upload is discarded once a version holds its code, and is then read from that version. */
  async code(namespace: string, { archive }: ResourceSpec): Promise<Bundle> {
    if (!archive) throw new Problem("not_found", coded("no_code_uploaded"));
    try {
      return await readZip(await this.uploads.get(archive.key), limitsOnceStored(this.limits));
    } catch (error) {
      const name = isProblem(error, "not_found") && archive.key.split("/")[2];
      const code = name && (await this.functions.findCode({ namespace, name }, archive.hash));
      if (code) return code;
      throw error;
    }
  }

  async discardUpload(owner: OwnerRef, code: Bundle): Promise<void> {
    await this.uploads.delete(uploadKeyOf(owner, code.hash));
  }

  /** Each set of values gets a Secret of its own, so that one write of the object switches to it. */
  async saveSecrets(owner: OwnerRef, values: Record<string, string>): Promise<ResourceSpec["secretEnv"]> {
    const names = Object.keys(values).sort();
    if (names.length === 0) return undefined;
    const secretName = `sless-platform-env-${randomBytes(8).toString("hex")}`;
    await this.store.create(Secrets, {
      metadata: { namespace: owner.namespace, name: secretName, labels: marksOf(owner) },
      immutable: true,
      data: mapRecord(values, (value) => Buffer.from(value).toString("base64")),
    });
    return { secretName, names };
  }

  async secrets(namespace: string, secretEnv: ResourceSpec["secretEnv"]): Promise<Record<string, string>> {
    if (!secretEnv) return {};
    const secret = await this.store.get(Secrets, { namespace, name: secretEnv.secretName });
    if (!secret) throw new Problem("not_found", coded("secrets_gone"));
    return mapRecord(secret.data ?? {}, (value) => Buffer.from(value, "base64").toString());
  }

  /** Removes the holder's secrets, and those of these uploads, that its present program does not name. */
  async discardUnused(owner: OwnerRef, uploads: string[], present: ResourceSpec | undefined): Promise<void> {
    if (!present) return this.discardAll(owner);
    for (const key of uploads)
      if (key.startsWith(folderOf(owner)) && key !== present.archive?.key) await this.uploads.delete(key);
    const used = [present.secretEnv?.secretName, present.buildEnv?.secretName];
    await this.#deleteSecrets(owner, (name) => !used.includes(name));
  }

  async discardAll(owner: OwnerRef): Promise<void> {
    await this.uploads.deleteAll(folderOf(owner));
    await this.#deleteSecrets(owner, () => true);
  }

  /** By label, since an administrator's object may name a Secret that is not ours to remove. */
  async #deleteSecrets(owner: OwnerRef, isUnwanted: (name: string) => boolean): Promise<void> {
    const { items } = await this.store.list(Secrets, {
      namespace: owner.namespace,
      labels: marksOf(owner),
    });
    for (const { metadata } of items)
      if (isUnwanted(metadata.name)) await this.store.delete(Secrets, metadata);
  }
}

export function uploadKeyOf(owner: OwnerRef, hash: string): string {
  return `${folderOf(owner)}${hash}.zip`;
}

function folderOf({ namespace, plural, name }: OwnerRef): string {
  return `${namespace}/${plural}/${name}/`;
}

function marksOf({ plural, name }: OwnerRef): Record<string, string> {
  return { [labels.madeBy]: PLATFORM, [HOLDER_LABEL]: `${plural}.${name}` };
}
