import { t } from "#web/i18n/index.ts";
import { announce } from "#web/shell/toast.tsx";

export async function copy(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    announce(t("Copied"));
  } catch {
    // A page that came over plain HTTP has no clipboard.
    prompt(t("Copy"), text);
  }
}
