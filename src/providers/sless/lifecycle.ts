// What the resources of `/v1` have in common: their identity, and how they are written and imported.
import type { Bundle } from "#bundle/index.ts";
import { LONGEST_FUNCTION_NAME } from "#functions/settings.ts";
import { parseImportId, refuseOtherTenants, warnOfOtherNamespace } from "#providers/common/identity.ts";
import { dnsLabel } from "#providers/common/validators.ts";
import { formatKey } from "#store/store.ts";
import { isProblem, Problem } from "#support/problem.ts";
import * as tf from "#terraform-plugin/index.ts";
import { apiOf, type Context, type Kind, RemoteObject, type RequestOf, type ViewOf } from "./api.ts";

export const objectName = dnsLabel(LONGEST_FUNCTION_NAME);

export const identityAttributes = {
  name: tf.string("Its name.", { required: true, replaces: true, validate: objectName }),
  namespace: tf.string("The token's namespace.", { computed: true, stable: true }),
  id: tf.string("`namespace/name`.", { computed: true, stable: true }),
  uid: tf.string("The unique id that the platform assigned to the resource.", {
    computed: true,
    stable: true,
  }),
};

type Identity = tf.State<typeof identityAttributes>;

export function objectOf<K extends Kind>(
  kind: K,
  { name, id }: Pick<Identity, "name" | "id">,
  context: Context,
): RemoteObject<K> {
  const api = apiOf(context);
  refuseOtherTenants(id, api.namespace);
  return new RemoteObject(api, kind, name, context.signal);
}

export function identityState({ namespace, name, uid }: ViewOf<Kind>): Identity {
  return { namespace, name, uid, id: formatKey({ namespace, name }) };
}

export function importIdentity(id: string, context: Context): Partial<Identity> {
  const { namespace } = apiOf(context);
  const key = parseImportId(id, namespace);
  warnOfOtherNamespace(key.namespace, namespace, context);
  return { namespace, name: key.name };
}

export interface Write<K extends Kind> {
  mode: "create" | "update";
  spec(current: ViewOf<K> | undefined): RequestOf<K>;
  code?: Bundle;
  waitSec: number;
  /** Called once the object may have changed, with what to record should the apply fail from then on. */
  checkpoint(identity: Partial<Identity>): void;
}

/** Writes the object and waits for the operator. The answer is unsettled if time ran out. */
export async function write<K extends Kind>(
  object: RemoteObject<K>,
  request: Write<K>,
  context: Context,
): Promise<ViewOf<K>> {
  const { mode, spec, code, waitSec, checkpoint } = request;
  const current = await object.get();
  if (current && mode === "create") {
    throw new Problem(
      "already_exists",
      `The ${object.kind} ${object.name} already exists. To manage it here, import it as ${object.id}.`,
    );
  }
  // After a failure the code is sent again, in case it is the code that is missing.
  const isUploaded =
    current && "code" in current && current.phase !== "Failed" && current.code?.hash === code?.hash;
  const written = await object[mode](spec(current), isUploaded ? undefined : code).catch((error) => {
    // With the answer lost, the write may have happened. The next refresh finds out.
    if (context.signal.aborted || isProblem(error, "unavailable")) checkpoint({ id: object.id });
    throw error;
  });
  checkpoint(identityState(written));
  const warn = (warning: string): void => context.warn(`About the ${object.kind} ${object.name}`, warning);
  const early = written.warnings ?? [];
  early.forEach(warn);
  const settled = await object.settle(written, waitSec);
  settled.warnings?.filter((warning) => !early.includes(warning)).forEach(warn);
  return settled;
}
