import { useAccount } from "#web/api/queries.ts";

/** False for a key that may only read. */
export function useMayChange(): boolean {
  return useAccount().data?.scopes?.includes("deploy") ?? true;
}
