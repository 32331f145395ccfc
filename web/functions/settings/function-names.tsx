// For settings that name other functions, which need not exist.
import type { ReactNode } from "react";
import { useFunctions } from "#web/api/queries.ts";
import { t } from "#web/i18n/index.ts";

/** The tenant's functions and these names, in order. */
export function useFunctionNames(also: string[]): string[] {
  const { data = [] } = useFunctions();
  return [
    ...new Set([...data.filter(({ read_only }) => !read_only).map(({ name }) => name), ...also]),
  ].sort();
}

export function FunctionLink({ name }: { name: string }): ReactNode {
  const isMissing = useFunctions().data?.every((fn) => fn.name !== name);
  return isMissing ? (
    <span>{t("{name} (not found)", { name })}</span>
  ) : (
    <a href={`#/functions/${name}`}>{name}</a>
  );
}
