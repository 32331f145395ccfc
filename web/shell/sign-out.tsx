import { LogOut } from "lucide-react";
import { type ReactNode, useState } from "react";
import { signOut } from "#web/api/provider-sign-in.ts";
import { t } from "#web/i18n/index.ts";
import { IconButton } from "#web/ui/button.tsx";
import { Dialog } from "#web/ui/dialog.tsx";
import { Checkbox } from "#web/ui/form.tsx";
import { usePagesWithDrafts, useTenantDrafts } from "./drafts.ts";
import { describePage } from "./unsaved-work.tsx";

export function SignOutButton(): ReactNode {
  const drafts = useTenantDrafts();
  const pages = usePagesWithDrafts();
  const [isAsking, setAsking] = useState(false);
  const [discards, setDiscards] = useState(false);
  const leave = (): void => {
    drafts.discard((_, { isScratch = false }) => discards || isScratch);
    void signOut();
  };
  return (
    <>
      <IconButton
        icon={LogOut}
        label={t("Sign out")}
        onClick={() => (pages.length > 0 ? setAsking(true) : leave())}
      />
      {isAsking && (
        <Dialog
          title={t("You have unsaved work")}
          action={t("Sign out")}
          tone={discards ? "danger" : "primary"}
          onSubmit={leave}
          onClose={() => {
            setAsking(false);
            setDiscards(false);
          }}
        >
          <ul className="breaking">
            {pages.map((page) => (
              <li key={page}>{describePage(page)}</li>
            ))}
          </ul>
          <p>
            {t(
              "It stays in this browser until you sign in again. On a computer that others use, discard it.",
            )}
          </p>
          <Checkbox label={t("Discard it")} checked={discards} onChange={setDiscards} />
        </Dialog>
      )}
    </>
  );
}
