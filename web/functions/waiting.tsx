import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { functionApi, named, read } from "#web/api/client.ts";
import { pathOf } from "#web/api/queries.ts";
import type { FunctionView } from "#web/api/types.ts";
import { formatLatency } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Notice } from "#web/ui/notice.tsx";

const REFRESH_MS = 15_000;
/** Nobody would notice a shorter wait. */
const NOTICED_MS = 100;

/** Tells the owner when the latest calls have had to wait for want of instances. */
export function Waiting({ fn }: { fn: FunctionView }): ReactNode {
  const { data } = useQuery({
    queryKey: [pathOf(fn.name, "/invocations"), "waits"],
    queryFn: () =>
      read(functionApi.invocations.$get({ ...named(fn.name), query: { limit: 50, since: "1h" } })),
    refetchInterval: REFRESH_MS,
  });
  const waits = (data?.items ?? [])
    .filter(
      ({ wait_reason, waited_ms }) =>
        (wait_reason === "full" || wait_reason === "blocked") && waited_ms >= NOTICED_MS,
    )
    .map(({ waited_ms }) => waited_ms);
  if (!data || waits.length === 0) return null;
  return (
    <Notice tone="warning" title={t("Calls have waited for a free instance")}>
      <p>
        {t("Of the last {all} calls, {count} waited, for up to {time}.", {
          all: data.items.length,
          count: waits.length,
          time: formatLatency(Math.max(...waits)),
        })}{" "}
        {fn.max_scale === 1
          ? t("The function may have only one instance.")
          : t("The function may have up to {count} instances.", { count: fn.max_scale })}
      </p>
      <a href={`#/functions/${fn.name}/settings`}>{t("Allow more instances")}</a>
    </Notice>
  );
}
