import { policyOf } from "#app/settings.ts";
import { imagesOf, type LanguageImages } from "#backends/fission/images.ts";
import { Environments } from "#backends/fission/objects/kinds.ts";
import { parseReference } from "#backends/pods/image-names.ts";
import { type Language, languageOfImage, languages } from "#languages/index.ts";
import { formatKey } from "#store/store.ts";
import { validateImage } from "#tenants/policy.ts";
import { type Checks, failure, ok, someOf, type Verdict, warning } from "./check.ts";
import type { Cluster } from "./cluster.ts";

export const fissionImageChecks: Checks<Cluster> = { "fission-images": configured, environments };

async function configured({ settings }: Cluster): Promise<Verdict[]> {
  const verdicts = languages.flatMap((language) => {
    const images = imagesOf(language, settings.SLESS_FISSION_IMAGES);
    const refused = namesOf(images).filter((image) => validateImage(image, policyOf(settings)));
    const refusal = warning(
      `The allowlist refuses ${refused.join(" and ")}, so a tenant's own Environment cannot use what the platform's do.`,
      "Add a pattern for it to SLESS_ALLOWED_IMAGES.",
    );
    return [...faultsOf(language, images), ...(refused.length > 0 ? [refusal] : [])];
  });
  return verdicts.length > 0
    ? verdicts
    : [ok("Each language's runtime and builder are pinned together, and the allowlist takes them.")];
}

function faultsOf(language: Language, images: LanguageImages): Verdict[] {
  const remedy = `Name one release of ${language.name}'s runtime and builder in SLESS_FISSION_IMAGES.`;
  const unpinned = namesOf(images).filter(isUnpinned);
  if (unpinned.length > 0)
    return [warning(`Not pinned, so upstream can change what runs: ${unpinned.join(", ")}.`, remedy)];
  if (!areOfDifferentVersions(images)) return [];
  const message = `The runtime ${images.runtime} and the builder ${images.builder} are of different versions.`;
  return [
    language.name === "go"
      ? failure(`${message} A Go function loads only in the Go that built it.`, remedy)
      : warning(`${message} Native modules may not load.`, remedy),
  ];
}

/** Only Go's, since its functions stop loading. Those of release 0.1.20 have no tag. */
async function environments(cluster: Cluster): Promise<Verdict> {
  const tenants = new Set((await cluster.tenants()).map(({ namespace }) => namespace));
  const atRisk = (await cluster.store.list(Environments)).items.filter(({ metadata, spec }) => {
    const images = { runtime: spec.runtime.image, builder: spec.builder?.image ?? "" };
    const isGo = tenants.has(metadata.namespace) && languageOfImage(images.runtime)?.name === "go";
    return isGo && (namesOf(images).some(isUnpinned) || areOfDifferentVersions(images));
  });
  if (atRisk.length === 0) return ok("No tenant's Go functions depend on an image that can change.");
  return warning(
    `Go functions stop loading when these Environments' runtime and builder drift apart: ${someOf(atRisk.map(({ metadata }) => formatKey(metadata)))}.`,
    "Have their owners deploy a new version, which gets the pinned images, or pin their own Environments.",
  );
}

function namesOf({ runtime, builder }: LanguageImages): string[] {
  return [runtime, builder].filter(Boolean);
}

function isUnpinned(image: string): boolean {
  return parseReference(image).version === "latest";
}

/** The version is in the name, as in `go-env-1.26`, and in the tag. A digest says nothing of it. */
function areOfDifferentVersions({ runtime, builder }: LanguageImages): boolean {
  if (!builder) return false;
  const [ofRuntime = [], ofBuilder = []] = [runtime, builder].map(
    (image) => /-(?:env|builder)([^/:@]*)(?::([^/@]+))?(?:@[^/]*)?$/.exec(image)?.slice(1) ?? [],
  );
  return ofRuntime.some((part, index) => part !== undefined && (ofBuilder[index] ?? part) !== part);
}
