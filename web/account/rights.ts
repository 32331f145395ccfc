import { useIsConnected } from "#web/api/connection.ts";
import { useAccount } from "#web/api/queries.ts";
import { t } from "#web/i18n/index.ts";

/** Why nothing that needs this scope can be done at present, if there is a reason. */
export function useWhyNot(scope: "deploy" | "publish"): string | undefined {
  const scopes = useAccount().data?.scopes;
  if (!useIsConnected()) return t("The server cannot be reached.");
  return scopes?.includes(scope) === false ? t("Your key lacks the scope {scope}.", { scope }) : undefined;
}

/** False for a key that may only read. */
export function useMayChange(): boolean {
  return useAccount().data?.scopes?.includes("deploy") ?? true;
}
