// The one source of what a function is and of what may be done with it, for the list, its page and every button.
import { createContext, useContext, useEffect } from "react";
import { ApiError, isNotFound } from "#web/api/client.ts";
import { useIsConnected } from "#web/api/connection.ts";
import { isBuilding, POLL_MS, useAccount, useFunctions } from "#web/api/queries.ts";
import type { FunctionView } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";

/** With `deploy_failed` an earlier version still serves, and with `failed` none does. */
export type Phase =
  | "gone"
  | "expired"
  | "suspended"
  | "unknown"
  | "job"
  | "no_code"
  | "rolling_out"
  | "building"
  | "off"
  | "deploy_failed"
  | "failed"
  | "ready";

/** `edit` is typing code, which needs no server. `configure` is changing settings, variables or its own triggers. */
type Ability = "edit" | "deploy" | "configure" | "invoke" | "moveTraffic" | "clone" | "export" | "remove";

export interface FunctionState {
  phase: Phase;
  /** False once the function is gone, and while the server does not say. */
  isCurrent: boolean;
  can: Record<Ability, boolean>;
  whyNot: Record<Ability, string | undefined>;
}

/** What is known besides the server's last word about the function. */
interface Circumstances {
  isConnected: boolean;
  /** Of the latest attempt to read it. */
  error: Error | null;
  scopes: readonly string[] | undefined;
}

const notCurrent: Partial<Record<Phase, string>> = {
  gone: t("The function no longer exists."),
  expired: t("The function no longer exists."),
  suspended: t("The account is suspended."),
  unknown: t("The server has not said what state the function is in."),
};

function stateOf(fn: FunctionView, circumstances: Circumstances): FunctionState {
  const phase = doubtAbout(fn, circumstances) ?? phaseOf(fn);
  const whyNot = obstaclesOf(fn, phase, circumstances);
  const can = Object.fromEntries(Object.entries(whyNot).map(([ability, reason]) => [ability, !reason]));
  return { phase, isCurrent: !notCurrent[phase], can: can as FunctionState["can"], whyNot };
}

function doubtAbout({ expires_at }: FunctionView, { isConnected, error }: Circumstances): Phase | undefined {
  if (isNotFound(error)) return Date.parse(expires_at ?? "") <= Date.now() ? "expired" : "gone";
  // A key's scopes never change, so what could be read before is refused for this reason alone.
  if (error instanceof ApiError && error.status === 403) return "suspended";
  return error || !isConnected ? "unknown" : undefined;
}

function phaseOf(fn: FunctionView): Phase {
  const { read_only, status, rollout_status, switched_off, serving } = fn;
  if (read_only) return "job";
  if (isBuilding(fn)) return "building";
  if (status === "building") return rollout_status?.state === "running" ? "rolling_out" : "no_code";
  if (switched_off) return "off";
  return status === "failed" && serving ? "deploy_failed" : status;
}

function obstaclesOf(fn: FunctionView, phase: Phase, { scopes }: Circumstances): FunctionState["whyNot"] {
  const reasonIf = (applies: boolean, reason: string): string | undefined => (applies ? reason : undefined);
  const lacks = (scope: string): string | undefined =>
    reasonIf(scopes?.includes(scope) === false, t("Your key lacks the scope {scope}.", { scope }));
  const job = reasonIf(fn.read_only, t("It is a job's own code."));
  const plain = reasonIf(
    fn.kind === "plain",
    t("A plain Fission function has no settings or versions here."),
  );
  const building = reasonIf(phase === "building", t("Wait until the build ends."));
  const rollingOut = reasonIf(phase === "rolling_out", t("Wait until the rollout ends, or stop it."));
  const off = reasonIf(fn.switched_off, t("The function is switched off."));
  const undeployed = reasonIf(
    !plain && !fn.serving && fn.latest_version === null,
    t("No version has been deployed yet."),
  );

  const use = notCurrent[phase] ?? job;
  const change = use ?? lacks("deploy");
  return {
    edit: job ?? lacks("deploy"),
    deploy: change,
    configure: change ?? plain ?? building ?? rollingOut,
    invoke: use ?? lacks("invoke") ?? off ?? undeployed,
    moveTraffic: change ?? plain ?? building ?? off,
    clone: change ?? undeployed,
    export: use ?? undeployed,
    remove: change,
  };
}

/** `error` is that of reading the function by itself, as its page does. */
export function useStateOf(): (fn: FunctionView, error?: Error | null) => FunctionState {
  const { data, dataUpdatedAt, error: listError, refetch } = useFunctions();
  const isConnected = useIsConnected();
  const scopes = useAccount().data?.scopes;

  // The server is asked at the moment of an expiry, since this machine's clock may be wrong.
  useEffect(() => {
    const waits = (data ?? []).map(({ expires_at }) => Date.parse(expires_at ?? "") - dataUpdatedAt);
    const soonest = Math.min(...waits.filter((ms) => ms > 0));
    if (soonest > POLL_MS) return;
    const timer = setTimeout(() => void refetch(), soonest);
    return () => clearTimeout(timer);
  }, [data, dataUpdatedAt, refetch]);

  return (fn, error) => stateOf(fn, { isConnected, error: error ?? listError, scopes });
}

export const FunctionStateContext = createContext<FunctionState | undefined>(undefined);

/** Of the function whose page this is. */
export function useFunctionState(): FunctionState {
  const state = useContext(FunctionStateContext);
  if (!state) throw new Error("A function's state is used outside its page.");
  return state;
}
