// Text that the reader has selected must stay on the page while new rows arrive.
import { type RefObject, useLayoutEffect, useRef, useSyncExternalStore } from "react";

export function hasSelectionIn(element: Element | null): boolean {
  const selection = getSelection();
  return element !== null && selection?.isCollapsed === false && selection.containsNode(element, true);
}

function onSelectionChange(listener: () => void): () => void {
  document.addEventListener("selectionchange", listener);
  return () => document.removeEventListener("selectionchange", listener);
}

/** Gives the latest rows, or the ones that are shown if text is selected and some of those would go. */
export function useRowsKeptForSelection<Row>(
  box: RefObject<Element | null>,
  latest: Row[],
  keyOf: (row: Row) => string,
): Row[] {
  const shown = useRef(latest);
  const isSelecting = useSyncExternalStore(onSelectionChange, () => hasSelectionIn(box.current));
  const isHeld = isSelecting && !new Set(shown.current.map(keyOf)).isSubsetOf(new Set(latest.map(keyOf)));
  const rows = isHeld ? shown.current : latest;
  useLayoutEffect(() => {
    shown.current = rows;
  });
  return rows;
}
