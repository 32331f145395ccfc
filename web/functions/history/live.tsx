import { Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { useIsConnected } from "#web/api/connection.ts";
import { t } from "#web/i18n/index.ts";
import { Badge } from "#web/ui/badge.tsx";
import { Button } from "#web/ui/button.tsx";
import { useNow } from "#web/ui/clock.tsx";

/** A list whose latest answer is older than this is not live, even if no request has failed. */
const FRESH_MS = 7000;

interface Props {
  query: { dataUpdatedAt: number; failureCount: number; isError: boolean };
  isPaused: boolean;
  onPause(): void;
  onResume(): void;
}

/** Says whether a list follows the server, with the button that stops and starts that. */
export function LiveControl({ query, isPaused, onPause, onResume }: Props): ReactNode {
  return (
    <>
      {isPaused ? <Badge>{t("Paused")}</Badge> : <Freshness {...query} />}
      <Button icon={isPaused ? Play : Pause} onClick={isPaused ? onResume : onPause}>
        {isPaused ? t("Resume") : t("Pause")}
      </Button>
    </>
  );
}

function Freshness({ dataUpdatedAt, failureCount, isError }: Props["query"]): ReactNode {
  const isConnected = useIsConnected();
  const ageMs = useNow() - dataUpdatedAt;
  if (!isConnected || isError || failureCount > 0) return <Badge tone="warning">{t("Not updating")}</Badge>;
  if (ageMs > FRESH_MS) return <Badge>{t("Waiting for the server")}</Badge>;
  return (
    <Badge tone="good">
      <i className="dot building" />
      {t("Live")}
    </Badge>
  );
}
