import type { ReactNode } from "react";
import { Unreachable } from "#web/api/transport.ts";
import { t } from "#web/i18n/index.ts";
import { Failure } from "./notice.tsx";

interface Props<Data> {
  query: { data: Data | undefined; error: Error | null };
  children(data: Data): ReactNode;
}

/** What has loaded stays on the page through a later failure, and so does any work in it. */
export function Loaded<Data>({ query: { data, error }, children }: Props<Data>): ReactNode {
  return (
    <>
      {/* The shell says that the server is away, once for the whole page. */}
      <Failure error={error instanceof Unreachable && data !== undefined ? null : error} />
      {data === undefined ? !error && <p className="empty loading">{t("Loading…")}</p> : children(data)}
    </>
  );
}
