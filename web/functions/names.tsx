// For whatever names a function, which need not exist.
import type { ReactNode } from "react";
import { useAccount, useFunctions } from "#web/api/queries.ts";
import { t } from "#web/i18n/index.ts";
import { Select } from "#web/ui/form.tsx";

/** The functions that can be called and these names, in order. */
export function useFunctionNames(also: string[] = []): string[] {
  const { data = [] } = useFunctions();
  return [
    ...new Set([...data.filter(({ read_only }) => !read_only).map(({ name }) => name), ...also]),
  ].sort();
}

/** A key that is limited to some functions cannot tell whether any other exists. */
export function useIsMissing(): (name: string) => boolean {
  const { data } = useFunctions();
  const reached = useAccount().data?.functions;
  return (name) => (reached?.includes(name) ?? true) && (data?.every((fn) => fn.name !== name) ?? false);
}

export function LinkIfFound({ name }: { name: string }): ReactNode {
  return useIsMissing()(name) ? (
    <span>{t("{name} (not found)", { name })}</span>
  ) : (
    <a href={`#/functions/${name}`}>{name}</a>
  );
}

interface SelectProps {
  value: string;
  except?: string;
  onChange(name: string): void;
}

export function FunctionSelect({ except, ...props }: SelectProps): ReactNode {
  // A draft may name one that has gone since, and the control must not show another.
  const names = useFunctionNames(props.value ? [props.value] : []).filter((name) => name !== except);
  if (useFunctions().data?.length === 0 && !props.value)
    return <p>{t("There are no functions yet. Create one first.")}</p>;
  const options = { "": t("Choose a function"), ...Object.fromEntries(names.map((name) => [name, name])) };
  return <Select label={t("Function")} options={options} {...props} />;
}
