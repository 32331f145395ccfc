import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { t } from "#web/i18n/index.ts";
import { IconButton } from "./button.tsx";
import { copy } from "./copy.ts";

export function Address({ url, children }: { url: string | null; children?: ReactNode }): ReactNode {
  if (!url) return <span className="muted">{t("No route")}</span>;
  return (
    <span className="address">
      <a className="mono clipped" href={url} title={url} target="_blank" rel="noreferrer">
        {children ?? url}
      </a>
      <IconButton icon={Copy} label={t("Copy the URL")} onClick={() => copy(url)} />
    </span>
  );
}
