// The images of the Environments that the platform makes. An administrator may list others than the pinned ones.
import { type Language, languageOfImage } from "#languages/index.ts";

export interface LanguageImages {
  runtime: string;
  /** Empty for a language that has none. */
  builder: string;
}

/** The `-env` or `-builder` in an image's own name, and not in its registry or path. */
const ROLE = /-(env|builder)(?=[^/]*$)/;

function listed(images: readonly string[], language: Language, role: "env" | "builder"): string[] {
  return images.filter(
    (image) => languageOfImage(image)?.name === language.name && ROLE.exec(image)?.[1] === role,
  );
}

/** A listed runtime brings the builder of the same name and tag, unless another is listed too. */
export function imagesOf(language: Language, images: readonly string[] = []): LanguageImages {
  const [runtime] = listed(images, language, "env");
  if (!runtime) return { runtime: language.image, builder: language.builderImage };
  const [builder = runtime.replace(ROLE, "-builder")] = listed(images, language, "builder");
  return { runtime, builder: language.builderImage && builder };
}

export function validateImages(images: readonly string[]): string | undefined {
  for (const image of images) {
    const language = languageOfImage(image);
    if (!language)
      return `must name images as Fission does, such as go-env or go-builder-1.26, but has ${image}`;
    const [runtimes, builders] = [listed(images, language, "env"), listed(images, language, "builder")];
    if (runtimes.length > 1 || builders.length > 1)
      return `must have one runtime and one builder at most for ${language.name}`;
    if (runtimes.length === 0) return `must also have the runtime that goes with ${image}`;
    if (image.includes("@") && language.builderImage && builders.length === 0)
      return `must also have the builder that goes with ${image}, since that has a digest of its own`;
  }
  return undefined;
}
