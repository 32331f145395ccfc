import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { Store, useStore } from "./store.ts";

const SHOWN_FOR_MS = 4000;
const message = new Store("");
let timer: number | undefined;

/** Says that something went well. Failures are shown where they happened, and stay. */
export function announce(text: string): void {
  message.set(text);
  clearTimeout(timer);
  timer = window.setTimeout(() => message.set(""), SHOWN_FOR_MS);
}

export function withdrawAnnouncement(): void {
  message.set("");
}

export function Toast(): ReactNode {
  const text = useStore(message);
  return (
    <div role="status">
      {text && (
        <div className="toast">
          <Check /> {text}
        </div>
      )}
    </div>
  );
}
