// A query's key begins with its path, so that all of one function's can be named together.
import {
  focusManager,
  type InvalidateOptions,
  QueryClient,
  type UseQueryResult,
  useQuery,
} from "@tanstack/react-query";
import { useEffect, useEffectEvent, useRef } from "react";
import { SignedOut } from "./bearer.ts";
import { ApiError, api, functionApi, isNotFound, named, read, signInOptions } from "./client.ts";
import { isConnected } from "./connection.ts";
import type { Account, FunctionDetail, FunctionView, LanguageRow, SignInOptions } from "./types.ts";

export const POLL_MS = 5000;
/** No action of a tenant's changes these, and the languages can take a minute to check. */
const UNCHANGING = ["/auth", "/languages"];
const POLL_WHILE_BUILDING_MS = 1000;

export const queryClient = new QueryClient({
  defaultOptions: {
    // A browser that is offline can still reach `sless up`.
    queries: { networkMode: "always", retry: (failures, error) => failures < 2 && !isRefusal(error) },
    mutations: { networkMode: "always" },
  },
});

function isRefusal(error: Error): boolean {
  if (error instanceof SignedOut) return true;
  return error instanceof ApiError && error.status >= 400 && error.status < 500;
}

/** Reads again what the page shows. What it does not show is read when it next does. */
export function refreshAll(options?: InvalidateOptions): Promise<void> {
  return queryClient.invalidateQueries(
    { predicate: ({ queryKey: [path] }) => !UNCHANGING.includes(`${path}`) },
    options,
  );
}

/** Resolves once the page is current, or the server is away. A read that is never answered must not hold an action. */
export async function refreshUnlessAway(): Promise<void> {
  if (!isConnected.get()) return;
  const away = Promise.withResolvers<void>();
  const stopWatching = isConnected.subscribe(away.resolve);
  await Promise.race([refreshAll(), away.promise]).finally(stopWatching);
}

export function pathOf(functionName: string, rest = ""): string {
  return `/functions/${encodeURIComponent(functionName)}${rest}`;
}

export function usePolled<Args, T>(
  endpoint: { $get(args: Args): Promise<{ json(): Promise<T> }>; $path(args: NoInfer<Args>): string },
  args: NoInfer<Args>,
): UseQueryResult<T> {
  return useQuery({
    queryKey: endpoint.$path(args).split("?"),
    queryFn: () => read(endpoint.$get(args)),
    refetchInterval: POLL_MS,
  });
}

export function useAccount(): UseQueryResult<Account> {
  return useQuery({
    queryKey: ["/auth"],
    queryFn: () => read(api.auth.$post()),
    staleTime: Infinity,
    refetchInterval: untilLoaded,
  });
}

export function useSignInOptions(): UseQueryResult<SignInOptions> {
  return useQuery({ queryKey: ["/sign-in.json"], queryFn: signInOptions, refetchInterval: untilLoaded });
}

function untilLoaded({ state }: { state: { data: unknown } }): number | false {
  return state.data === undefined && POLL_MS;
}

export function useLanguages(): UseQueryResult<LanguageRow[]> {
  return useQuery({ queryKey: ["/languages"], queryFn: () => read(api.languages.$get()) });
}

/** The server says `building` also during a rollout, and of a function that `/v1` has made without code. */
export function isBuilding({ status, kind, revision, rollout_status }: FunctionView): boolean {
  const hasCode = kind !== "simple" || revision !== null;
  return status === "building" && hasCode && rollout_status?.state !== "running";
}

export function useFunctions(): UseQueryResult<FunctionView[]> {
  return useQuery({
    queryKey: ["/functions"],
    queryFn: () => read(api.functions.$get()),
    refetchInterval: ({ state }) => (state.data?.some(isBuilding) ? POLL_WHILE_BUILDING_MS : POLL_MS),
  });
}

/** The detail and the files cost the server a read of the code, so it is the list that is polled for changes. */
export function useFunction(name: string): UseQueryResult<FunctionDetail> {
  const { data: all, dataUpdatedAt: listedAt } = useFunctions();
  const listed = all?.find((fn) => fn.name === name);
  const seen = useRef(listed);
  const query = useQuery({
    queryKey: [pathOf(name)],
    queryFn: () => read(functionApi.$get({ ...named(name), query: {} })) as Promise<FunctionDetail>,
  });
  const follow = useEffectEvent(() => {
    const hasChanged = seen.current !== listed;
    seen.current = listed;
    if (hasChanged || isBehind(query, listed))
      void queryClient.invalidateQueries({ queryKey: [pathOf(name)] }, { cancelRefetch: hasChanged });
  });
  useEffect(() => {
    if (listedAt) follow();
  }, [listedAt]);
  return query;
}

/** A read that failed, or that began before the list's last change, would otherwise stay for good. */
function isBehind(
  { data, error }: UseQueryResult<FunctionDetail>,
  listed: FunctionView | undefined,
): boolean {
  if (error) return !isNotFound(error) || listed !== undefined;
  return data !== undefined && (data.status !== listed?.status || data.revision !== listed.revision);
}

/** Holds back every poll, as for a hidden tab, until the returned function is called. */
export function pausePolling(): () => void {
  focusManager.setFocused(false);
  return () => focusManager.setFocused(undefined);
}

export function forgetFunction(name: string): void {
  queryClient.removeQueries({
    predicate: ({ queryKey: [path] }) => `${path}/`.startsWith(pathOf(name, "/")),
  });
  queryClient.setQueryData<FunctionView[]>(["/functions"], (all) => all?.filter((fn) => fn.name !== name));
}
