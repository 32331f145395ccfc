import { type ReactNode, useEffect } from "react";
import { changesInDoubt, isConnected, useIsConnected } from "#web/api/connection.ts";
import { refreshAll } from "#web/api/queries.ts";
import { request } from "#web/api/transport.ts";
import { t } from "#web/i18n/index.ts";
import { Notice } from "#web/ui/notice.tsx";
import { useStore } from "./store.ts";

const PROBE_MS = 1000;

export function ConnectionNotice(): ReactNode {
  const isAway = !useIsConnected();
  const isInDoubt = useStore(changesInDoubt) > 0;
  useEffect(() => {
    if (!isAway) return;
    const probe = setInterval(() => request("health", {}).catch(() => {}), PROBE_MS);
    return () => {
      clearInterval(probe);
      if (isConnected.get()) void refreshAll({ cancelRefetch: false });
    };
  }, [isAway]);

  if (isInDoubt) return <FindingOut />;
  if (!isAway) return null;
  return (
    <Notice tone="warning" title={t("The server cannot be reached.")}>
      <p>{t("This page may be out of date. What you have typed is kept, and the console keeps trying.")}</p>
    </Notice>
  );
}

export function FindingOut(): ReactNode {
  if (useStore(changesInDoubt) === 0) return null;
  return (
    <Notice tone="progress" title={t("The connection was cut. Finding out whether the change was made…")} />
  );
}
