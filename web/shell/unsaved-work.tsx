import { FilePen, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { t } from "#web/i18n/index.ts";
import { Button, IconButton } from "#web/ui/button.tsx";
import { Modal } from "#web/ui/dialog.tsx";
import { Notice } from "#web/ui/notice.tsx";
import { pageOfDraft, usePagesWithDrafts, useTenantDrafts } from "./drafts.ts";
import { sectionOf } from "./sections.ts";
import { useStore } from "./store.ts";

const tabs = new Map([
  ["code", t("Code")],
  ["variables", t("Variables")],
  ["triggers", t("Triggers")],
  ["settings", t("Settings")],
  ["versions", t("Versions")],
]);

export function describePage(path: string): string {
  const [, first, name, tab = ""] = path.split("/");
  if (first === "new") return t("Create function");
  return [sectionOf(path).label, name, tabs.get(tab)].filter(Boolean).join(" › ");
}

/** Nothing asks before a page with a draft is left, so this leads back to each. */
export function UnsavedWork({ onFollow }: { onFollow(): void }): ReactNode {
  const drafts = useTenantDrafts();
  const pages = usePagesWithDrafts();
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  const discard = (page: string): void => {
    if (confirm(t("Discard the unsaved work in “{page}”?", { page: describePage(page) })))
      drafts.discard((key) => pageOfDraft(key) === page);
  };
  return (
    <>
      {pages.length > 0 && (
        <Button icon={FilePen} onClick={() => setOpen(true)}>
          {t("Drafts: {count}", { count: pages.length })}
        </Button>
      )}
      {isOpen && (
        <Modal title={t("Drafts")} onClose={close}>
          <p className="muted">
            {t("Unsaved work is kept in this browser. A secret's value is kept only while its tab is open.")}
          </p>
          <ul>
            {pages.map((page) => (
              <li key={page} className="row spread">
                <a
                  className="breaking"
                  href={`#${page}`}
                  onClick={() => {
                    close();
                    onFollow();
                  }}
                >
                  {describePage(page)}
                </a>
                <IconButton
                  icon={Trash2}
                  label={t("Discard “{page}”", { page: describePage(page) })}
                  onClick={() => discard(page)}
                />
              </li>
            ))}
          </ul>
          <div className="row end">
            <Button onClick={close}>{t("Close")}</Button>
          </div>
        </Modal>
      )}
    </>
  );
}

export function StorageNotice(): ReactNode {
  if (!useStore(useTenantDrafts().isRefused)) return null;
  return (
    <Notice tone="warning" title={t("This browser cannot store your draft")}>
      <p>{t("It lasts only while this tab is open.")}</p>
    </Notice>
  );
}
