import { type Bundle, task } from "#bundle/index.ts";
import type { BuildPlan, BuildRequest } from "#languages/build-plan.ts";
import { type LanguageSettings, requireLanguage } from "#languages/index.ts";

/** It also refuses, before any pod starts, what could never load. */
export const planOf = task(
  "planImage",
  (settings: LanguageSettings, code: Bundle, request: BuildRequest): { plan: BuildPlan; command: string } => {
    const language = requireLanguage(settings);
    const script = language.buildScript;
    if (!script) throw new TypeError(`There is no base image for ${language.name}.`);
    language.adapt(code, "");
    return { plan: script.plan(code, request), command: script.command };
  },
);
