import { Boxes, Gauge, LogOut, Package, SquareFunction, Waypoints } from "lucide-react";
import type { ReactNode } from "react";
import { signOut } from "#web/api/provider-sign-in.ts";
import { useAccount } from "#web/api/queries.ts";
import { t } from "#web/i18n/index.ts";
import { IconButton } from "#web/ui/button.tsx";
import { ConnectionNotice } from "./connection-notice.tsx";
import { Preferences } from "./preferences.tsx";
import { mayLeave } from "./router.ts";
import { Toasts } from "./toast.tsx";

const sections = [
  { id: "functions", label: t("Functions"), Icon: SquareFunction },
  { id: "triggers", label: t("Triggers"), Icon: Waypoints },
  { id: "environments", label: t("Environments"), Icon: Boxes },
  { id: "packages", label: t("Packages"), Icon: Package },
  { id: "usage", label: t("Usage"), Icon: Gauge },
];

export function Layout({ section, children }: { section: string; children: ReactNode }): ReactNode {
  const account = useAccount().data;
  const current = sections.some(({ id }) => id === section) ? section : "functions";
  return (
    <div className="layout">
      <header className="sidebar">
        <a className="brand" href="#/functions">
          <img src="icon.svg" alt="" /> sless
        </a>
        <nav aria-label={t("Sections")}>
          {sections.map(({ id, label, Icon }) => (
            <a key={id} href={`#/${id}`} aria-current={id === current ? "page" : undefined}>
              <Icon /> {label}
            </a>
          ))}
        </nav>
        <div className="account">
          <Preferences />
          <div className="row spread">
            <span className="clipped muted" title={account?.namespace}>
              {account?.sub}
            </span>
            <IconButton icon={LogOut} label={t("Sign out")} onClick={() => mayLeave() && signOut()} />
          </div>
        </div>
      </header>
      <main className="stack">
        <ConnectionNotice />
        {children}
      </main>
      <Toasts />
    </div>
  );
}
