import { useEffectEvent, useLayoutEffect } from "react";

/** Takes Ctrl-S or ⌘S from the browser. It does nothing while a dialog is open. */
export function useSaveKey(onSave: () => void, isActive = true): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    // In a Russian layout that key is not "s".
    const isS = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() === "s" : event.code === "KeyS";
    if (!isActive || !isS || !(event.ctrlKey || event.metaKey) || event.altKey) return;
    event.preventDefault();
    if (!event.repeat && !document.querySelector("dialog[open]")) onSave();
  });
  useLayoutEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
