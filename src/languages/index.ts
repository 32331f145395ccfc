import { go } from "./go/language.ts";
import type { Language } from "./language.ts";
import { nodejs } from "./nodejs/language.ts";
import { perl } from "./perl/language.ts";
import { php } from "./php/language.ts";
import { python } from "./python/language.ts";
import { ruby } from "./ruby/language.ts";

export type { AdaptedCode, Language, LanguageName } from "./language.ts";

export const languages: readonly Language[] = [nodejs, python, go, php, ruby, perl];

export function languageNamed(name: string): Language | undefined {
  return languages.find((language) => language.name === name || language.aliases.includes(name));
}

/** For a name that has been checked. A language crosses to another thread by its name. */
export function requireLanguage(name: string): Language {
  const language = languageNamed(name);
  if (!language) throw new TypeError(`There is no language ${name}.`);
  return language;
}

/** Tells the language of a runtime or builder image from its name, whatever its registry, tag or digest. */
export function languageOfImage(image: string): Language | undefined {
  const family = familyOf(image);
  return languages.find((language) => family === familyOf(language.image) || family === language.name);
}

/** Returns `node` for `ghcr.io/fission/node-env-22:1.32`. */
function familyOf(image: string): string | undefined {
  return /(?:^|\/)([a-z]+)-(?:env|builder)(?:-[\w.-]+)?(?:[:@][^/]*)?$/.exec(image)?.[1];
}
