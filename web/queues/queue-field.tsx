import type { ReactNode } from "react";
import { t } from "#web/i18n/index.ts";
import { TextField } from "#web/ui/form.tsx";

export function QueueField(props: { value: string; onChange(name: string): void }): ReactNode {
  return (
    <TextField
      label={t("Queue")}
      hint={t("Letters, digits, dots, hyphens and underscores. A queue that does not exist yet is made.")}
      // A browser would take a name of dots alone for a step in the path.
      pattern="\s*(?!\.\.?\s*$)[\w.\-]{1,100}\s*"
      required
      {...props}
    />
  );
}
