import { t } from "#web/i18n/index.ts";
import { announce } from "#web/shell/toast.tsx";

export async function copy(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page that came over plain HTTP has no clipboard. The prompt comes last, since it drops line breaks.
    if (!copyByCommand(text)) return void prompt(t("Copy"), text);
  }
  announce(t("Copied"));
}

function copyByCommand(text: string): boolean {
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return isCopied;
}
