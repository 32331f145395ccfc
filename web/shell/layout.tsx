import { Menu, UserRound, X } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { actorText } from "#web/account/authors.ts";
import { useAccount } from "#web/api/queries.ts";
import { t } from "#web/i18n/index.ts";
import { IconButton } from "#web/ui/button.tsx";
import { ConnectionNotice } from "./connection-notice.tsx";
import { Preferences } from "./preferences.tsx";
import { usePath } from "./router.ts";
import { fissionSections, type Section, sectionGroups, sectionOf } from "./sections.ts";
import { SignOutButton } from "./sign-out.tsx";
import { Toasts } from "./toast.tsx";
import { StorageNotice, UnsavedWork } from "./unsaved-work.tsx";

export function Layout({ children }: { children: ReactNode }): ReactNode {
  // On a phone the menu is closed until it is asked for.
  const [isOpen, setOpen] = useState(false);
  const menu = useId();
  return (
    <div className="layout">
      <header className={isOpen ? "sidebar open" : "sidebar"}>
        <a className="brand" href="#/functions">
          <img src="icon.svg" alt="" /> sless
        </a>
        <span className="menu-button">
          <IconButton
            icon={isOpen ? X : Menu}
            label={t("Menu")}
            aria-expanded={isOpen}
            aria-controls={menu}
            onClick={() => setOpen(!isOpen)}
          />
        </span>
        <div className="menu" id={menu}>
          <Navigation onFollow={() => setOpen(false)} />
          <UnsavedWork onFollow={() => setOpen(false)} />
          <Preferences />
        </div>
        <Account />
      </header>
      <main className="stack">
        <ConnectionNotice />
        <StorageNotice />
        {children}
      </main>
      <Toasts />
    </div>
  );
}

function Navigation({ onFollow }: { onFollow(): void }): ReactNode {
  const current = sectionOf(usePath());
  const link = (section: Section): ReactNode => (
    <a
      key={section.id}
      href={`#/${section.id}`}
      aria-current={section === current ? "page" : undefined}
      onClick={onFollow}
    >
      {section.Icon && <section.Icon />}
      {section.label}
    </a>
  );
  return (
    <nav aria-label={t("Sections")}>
      {sectionGroups.map(({ title = "", sections }) => (
        <div key={title}>
          {title && <small>{title}</small>}
          {sections.map(link)}
        </div>
      ))}
      <div className="minor">
        <small>{t("Fission's objects")}</small>
        {fissionSections.map(link)}
      </div>
    </nav>
  );
}

function Account(): ReactNode {
  const { sub, actor = sub, namespace } = useAccount().data ?? {};
  // A key acts for its tenant under a name of its own.
  const who = actor === sub ? sub : `${sub} · ${actorText(actor ?? "")}`;
  return (
    <div className="account">
      <UserRound />
      <span className="clipped" title={`${who}\n${namespace}`}>
        {who}
      </span>
      <SignOutButton />
    </div>
  );
}
