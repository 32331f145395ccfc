import { go } from "./go/language.ts";
import type { Language } from "./language.ts";
import { nodejs } from "./nodejs/language.ts";
import { perl } from "./perl/language.ts";
import { php } from "./php/language.ts";
import { python } from "./python/language.ts";
import { ruby } from "./ruby/language.ts";
import { forServers } from "./servers/language.ts";

export type { AdaptedCode, Language, LanguageName } from "./language.ts";

export const languages: readonly Language[] = [nodejs, python, go, php, ruby, perl];

export function languageNamed(name: string): Language | undefined {
  return languages.find((language) => language.name === name || language.aliases.includes(name));
}

/** The settings that decide how code is treated. A language crosses to another thread as these. */
export interface LanguageSettings {
  runtime: string;
  startCommand?: string;
}

export function languageOfSettings({ runtime, startCommand }: LanguageSettings): Language | undefined {
  const language = languageNamed(runtime);
  return language && startCommand ? forServers(language) : language;
}

/** For settings that have been checked. */
export function requireLanguage(settings: LanguageSettings): Language {
  const language = languageOfSettings(settings);
  if (!language) throw new TypeError(`There is no language ${settings.runtime}.`);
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
