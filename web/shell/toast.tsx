import { Check, CircleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { UnknownOutcome } from "#web/api/lost-answer.ts";
import { t } from "#web/i18n/index.ts";
import { errorText } from "#web/i18n/server-text.ts";
import { IconButton } from "#web/ui/button.tsx";
import { Store, useStore } from "./store.ts";

const SHOWN_FOR_MS = 4000;
const message = new Store("");
const failure = new Store<Error | null>(null);
let timer: number | undefined;

/** Says that something went well. */
export function announce(text: string): void {
  message.set(text);
  clearTimeout(timer);
  timer = window.setTimeout(() => message.set(""), SHOWN_FOR_MS);
}

export function withdrawAnnouncement(): void {
  message.set("");
}

/** For a failure whose page the user has left. It stays until it is dismissed. */
export function announceFailure(error: Error): void {
  failure.set(error);
}

export function clearToasts(): void {
  message.set("");
  failure.set(null);
}

export function Toasts(): ReactNode {
  const [text, cause] = [useStore(message), useStore(failure)];
  return (
    <div className="toasts" role="status">
      {cause && (
        <div className="toast failure">
          <CircleAlert />
          <div>
            <strong>
              {cause instanceof UnknownOutcome
                ? t("An earlier action was not confirmed")
                : t("An earlier action failed")}
            </strong>
            <p className="breaking">{errorText(cause)}</p>
          </div>
          <IconButton icon={X} label={t("Dismiss")} onClick={() => failure.set(null)} />
        </div>
      )}
      {text && (
        <div className="toast">
          <Check /> {text}
        </div>
      )}
    </div>
  );
}
