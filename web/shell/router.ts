// Pages are named in the fragment, so links are plain anchors and the server has one page to serve.
import { useEffect } from "react";
import { t } from "#web/i18n/index.ts";
import { Store } from "./store.ts";

export const route = new Store("");

/** The part of the console that holds unsaved work, if any does. */
let guarded: string | undefined;

export function startRouter(): void {
  const follow = (): void => {
    const wanted = location.hash.slice(1);
    if (`${wanted}/`.startsWith(`${guarded}/`) || mayLeave()) route.set(wanted);
    else history.pushState(null, "", `#${route.get()}`);
  };
  follow();
  addEventListener("hashchange", follow);
  addEventListener("beforeunload", (event) => guarded && event.preventDefault());
}

export function mayLeave(): boolean {
  return !guarded || confirm(t("Leave, and lose the changes that are not deployed?"));
}

/** Goes somewhere without asking about unsaved work. */
export function navigate(path: string): void {
  history.pushState(null, "", `#${path}`);
  route.set(path);
}

export function useLeaveGuard(scope: string, hasUnsavedWork: boolean): void {
  useEffect(() => {
    guarded = hasUnsavedWork ? scope : undefined;
    return () => {
      guarded = undefined;
    };
  }, [scope, hasUnsavedWork]);
}
