import { type Secret, Secrets } from "#store/core-kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { ensure } from "#store/writes.ts";
import { hostOf, loginKeyOf } from "./image-names.ts";
import { credentialsOf } from "./registry.ts";
import type { Login, PodsSettings } from "./settings.ts";

export const PULL_SECRET = "sless-platform-pull";
export const PUSH_SECRET = "sless-platform-push";
export const LOGIN_KEY = ".dockerconfigjson";

export function dockerConfigOf(registry: string, login: Login | undefined): string {
  return JSON.stringify({
    auths: login ? { [loginKeyOf(hostOf(registry))]: { auth: credentialsOf(login) } } : {},
  });
}

/** Keeps a Secret with this login to the registry, so that a changed password reaches it. */
export async function provideLogin(
  store: ObjectStore,
  key: ObjectKey,
  registry: string,
  login: Login | undefined,
): Promise<void> {
  const config = btoa(dockerConfigOf(registry, login));
  const wanted: Secret = {
    metadata: { ...key, labels: { [labels.madeBy]: PLATFORM } },
    type: "kubernetes.io/dockerconfigjson",
    data: { [LOGIN_KEY]: config },
  };
  const current = await ensure(store, Secrets, wanted);
  if (current.data?.[LOGIN_KEY] !== config) await store.update(Secrets, { ...current, data: wanted.data });
}

export function providePullLogin(
  store: ObjectStore,
  namespace: string,
  { registry, pullLogin }: PodsSettings,
): Promise<void> {
  return provideLogin(store, { namespace, name: PULL_SECRET }, registry, pullLogin);
}
