// Pages are named in the fragment, so links are plain anchors and the server has one page to serve.
import { useMemo } from "react";
import { Store, useStore } from "./store.ts";

export const route = new Store("");

export function startRouter(): void {
  const follow = (): void => route.set(location.hash.slice(1));
  follow();
  addEventListener("hashchange", follow);
}

export function navigate(path: string): void {
  history.pushState(null, "", `#${path}`);
  route.set(path);
}

export function currentPath(): string {
  return partsOf(route.get()).path;
}

export function usePath(): string {
  return partsOf(useStore(route)).path;
}

function partsOf(address: string): { path: string; query: string } {
  const [path = "", ...rest] = address.split("?");
  return { path, query: rest.join("?") };
}

export type Filters = Record<string, string | undefined>;

function addressOf(path: string, filters: Filters): string {
  const query = new URLSearchParams(
    Object.entries(filters).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
  return query.size > 0 ? `${path}?${query}` : path;
}

export function hrefOf(path: string, filters: Filters = {}): string {
  return `#${addressOf(path, filters)}`;
}

/** A page's filters are in its address, so that Back, a reload and a shared link keep them. */
export function useFilters(): [Filters, typeof setFilters] {
  const { query } = partsOf(useStore(route));
  return [useMemo(() => Object.fromEntries(new URLSearchParams(query)), [query]), setFilters];
}

/** With `push`, Back undoes the change. */
function setFilters(changes: Filters, { push = false } = {}): void {
  const { path, query } = partsOf(route.get());
  const address = addressOf(path, { ...Object.fromEntries(new URLSearchParams(query)), ...changes });
  history[push ? "pushState" : "replaceState"](null, "", `#${address}`);
  route.set(address);
}
