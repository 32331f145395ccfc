// The pods driver's registry. No image is written or deleted.

import type { Settings } from "#app/settings.ts";
import { podsSettingsOf } from "#app/wire-pods.ts";
import { DOCKER_HUB, hostOf, parseReference, repositoryIn } from "#backends/pods/image-names.ts";
import { Registry } from "#backends/pods/registry.ts";
import type { PodsSettings } from "#backends/pods/settings.ts";
import { messageOf } from "#support/problem.ts";
import { type Checks, failure, ok, type Verdict, warning } from "./check.ts";

const NO_SUCH_DIGEST = `sha256:${"0".repeat(64)}`;
const LOGINS = "the chart's pods.existingSecret";

const withRegistry =
  (check: (pods: PodsSettings) => Promise<Verdict | Verdict[]>) =>
  async ({ settings }: { settings: Settings }): Promise<Verdict | Verdict[]> =>
    // Without one, the check of the settings has failed.
    settings.SLESS_REGISTRY ? check(podsSettingsOf(settings)) : [];

export const registryChecks: Checks<{ settings: Settings }> = {
  "registry-push": withRegistry(push),
  "registry-pull": withRegistry(pull),
  "registry-delete": withRegistry(remove),
  "base-images": withRegistry(baseImages),
};

/** Like a new tenant's, it does not exist. */
function trialRepository({ registry }: PodsSettings): string {
  return repositoryIn(registry, "doctor");
}

async function push(pods: PodsSettings): Promise<Verdict> {
  const refusal = await new Registry(pods).tryPush(trialRepository(pods));
  if (!refusal) return ok(`Builds may push to a new repository in ${pods.registry}.`);
  return failure(
    `The registry answers ${refusal} to a push to ${trialRepository(pods)}, so no build can end.`,
    refusal === 404
      ? "Have the registry create a repository on its first push, since each tenant gets one."
      : `Correct the key \`push\` of ${LOGINS}, and let that account push below ${pods.registry}.`,
  );
}

async function pull(pods: PodsSettings): Promise<Verdict> {
  const [pusher, puller] = [new Registry(pods), new Registry({ ...pods, pushLogin: pods.pullLogin })];
  try {
    await puller.tagsOf(trialRepository(pods));
    for (const image of Object.values(pods.baseImages)) {
      const isOwn = parseReference(image).host === hostOf(pods.registry);
      if (isOwn && !(await puller.pin(image)) && (await pusher.pin(image)))
        throw new Error(`It may not read ${image}.`);
    }
  } catch (error) {
    const remedy = `Correct the key \`pull\` of ${LOGINS}, and let that account read below ${pods.registry}.`;
    return failure(`Pods cannot pull with their login. ${messageOf(error)}`, remedy);
  }
  if (await puller.tryPush(trialRepository(pods))) return ok("Pods may pull with their login, and not push.");
  return warning(
    pods.pullLogin
      ? "The login that tenants' namespaces hold may push too, and so replace any image."
      : "Anyone who reaches the registry may push to it, and so replace any image.",
    `Name an account that may only read in the key \`pull\` of ${LOGINS}.`,
  );
}

async function remove(pods: PodsSettings): Promise<Verdict> {
  if (hostOf(pods.registry) === DOCKER_HUB) {
    const message = "Docker Hub deletes nothing through the registry's API, so unused images stay.";
    return warning(message, "Delete old tags there yourself, or use another registry.");
  }
  const refusal = await new Registry(pods).remove(`${trialRepository(pods)}@${NO_SUCH_DIGEST}`);
  if (!refusal) return ok("The registry lets unused images be deleted.");
  return warning(
    `The registry answers ${refusal} to a delete, so unused images stay.`,
    "Turn deletes on (REGISTRY_STORAGE_DELETE_ENABLED=true in Distribution), and allow them to the account that pushes.",
  );
}

async function baseImages(pods: PodsSettings): Promise<Verdict> {
  const registry = new Registry(pods);
  const all = Object.entries(pods.baseImages);
  const found = await Promise.all(all.map(([, image]) => registry.pin(image)));
  const missing = all
    .filter((_, index) => !found[index])
    .map(([language, image]) => `${language} (${image})`);
  if (missing.length === 0) return ok("Every language has its base image.");
  return (missing.length < all.length ? warning : failure)(
    `There is no base image for ${missing.join(", ")}.`,
    "For each language that you offer, build runtimes/<language>/Dockerfile, and push it under that name.",
  );
}
