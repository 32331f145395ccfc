// Where the machine's settings send a build for its packages.
import type { Destination } from "#support/destination.ts";
import { destinationsOf } from "./machine.ts";

/** The variables that `networkVariables` makes from the machine's settings. A tenant cannot set them. */
const REGISTRY =
  /^(npm_config_registry|PIP_(EXTRA_)?INDEX_URL|PIP_FIND_LINKS|GOPROXY|GOSUMDB|BUNDLE_MIRROR__.*)$/;
const PROXY = /^((https?|all)_proxy|npm_config_(https_)?proxy|PIP_PROXY)$/i;

export async function registriesIn(env: Record<string, string>): Promise<Destination[]> {
  const urls = valuesOf(env, REGISTRY).flatMap((value) => value.match(/https?:\/\/[^\s,|]+/g) ?? []);
  return (await Promise.all(urls.flatMap((url) => URL.parse(url) ?? []).map(destinationsOf))).flat();
}

export async function proxiesIn(env: Record<string, string>): Promise<Destination[]> {
  const urls = valuesOf(env, PROXY).map((value) => (value.includes("://") ? value : `http://${value}`));
  return (await Promise.all(urls.flatMap((url) => URL.parse(url) ?? []).map(destinationsOf))).flat();
}

function valuesOf(env: Record<string, string>, names: RegExp): string[] {
  return [...new Set(Object.entries(env).flatMap(([name, value]) => (names.test(name) ? value : [])))];
}
