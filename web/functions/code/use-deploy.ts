import { useEffect, useEffectEvent, useRef } from "react";
import { useAction } from "#web/api/action.ts";
import type { FunctionDetail, FunctionView, SettingsRequest } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { useTenantDrafts } from "#web/shell/drafts.ts";
import { useStore } from "#web/shell/store.ts";
import { announce } from "#web/shell/toast.tsx";
import { type DeployOptions, type DeployRequest, deployInTurn, enqueue, underWay } from "./deploy-queue.ts";
import { useSentCode } from "./sent-code.ts";
import { draftKey, useCodeDraft } from "./use-code.ts";

export interface Deployer {
  deploy(options?: DeployOptions): void;
  isDeploying: boolean;
  isQueued: boolean;
  /** A failure that no draft holds. */
  error: Error | null;
}

export function useIsDeploying(name: string): boolean {
  return useStore(underWay).has(name);
}

export function useDeploy(name: string): Deployer {
  const [draft, setDraft] = useCodeDraft(name);
  const [, setSent] = useSentCode(name);
  const deployedText = useDeployedText(name);
  const state = useStore(underWay).get(name);
  const isHeld = useRef(false);
  const action = useAction((request: DeployRequest) => deployInTurn(name, request, { setDraft, setSent }), {
    // It reads the page's data again itself, so that no request can come between that and its end.
    changesNothing: true,
    announce: ({ status }) => (status === "ready" ? deployedText() : undefined),
  });
  return {
    deploy(options) {
      if (underWay.get().has(name)) enqueue(name, { ...options, draft });
      else void action.run({ ...options, draft });
      isHeld.current = draft !== undefined;
    },
    isDeploying: state !== undefined,
    isQueued: state?.next !== undefined,
    error: state || isHeld.current ? null : action.error,
  };
}

/** What to announce of a deploy that has ended well, by what is in the editor at that time. */
function useDeployedText(name: string): () => string {
  const drafts = useTenantDrafts();
  return () =>
    drafts.all.get().has(draftKey(name)) ? t("Deployed, without your later changes") : t("Deployed");
}

/** Where some code has failed: the way to try what is in the editor again, together with these settings. */
export function useRetry(
  fn: FunctionDetail,
): ((settings: SettingsRequest) => Promise<FunctionView>) | undefined {
  const [draft, setDraft] = useCodeDraft(fn.name);
  const [, setSent] = useSentCode(fn.name);
  if (!fn.failed_deploy && !draft?.failure?.isCertain) return undefined;
  return async (settings) => {
    if (underWay.get().has(fn.name)) throw new Error(t("A deploy is under way. Try again once it ends."));
    return deployInTurn(fn.name, { settings, draft }, { setDraft, setSent });
  };
}

/** Announces a build that ends well while the page is open, unless other code has taken its place. */
export function useBuildAnnouncement({
  name,
  status,
  revision,
  version,
  latest_version,
}: FunctionView): void {
  const building = useRef<string | null>(undefined);
  const deployedText = useDeployedText(name);
  const tell = useEffectEvent(() => underWay.get().has(name) || announce(deployedText()));
  useEffect(() => {
    if (status === "ready" && building.current === revision && version === latest_version) tell();
    building.current = status === "building" ? revision : undefined;
  }, [status, revision, version, latest_version]);
}
