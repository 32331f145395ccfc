import { Store, useStore } from "#web/shell/store.ts";

/** Whether the server answered the latest request. */
export const isConnected = new Store(true);

/** How many changes have lost their answer, and are being asked about. */
export const changesInDoubt = new Store(0);

export function useIsConnected(): boolean {
  return useStore(isConnected);
}
