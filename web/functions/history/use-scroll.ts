import { type RefObject, useMemo, useRef } from "react";
import { hasSelectionIn } from "./selection.ts";

const NEAR_PX = 24;

export type Edge = "start" | "end";

/** A box that keeps to one edge of its lines, unless the reader has scrolled away from that or selected text in it. */
export interface Scroll {
  box: RefObject<HTMLElement | null>;
  isBeingRead(): boolean;
  goToEdge(): void;
  onScroll(): void;
  /** To be called when lines have changed, with the number of the first. */
  onLines(start: number): void;
}

export function useScroll(edge: Edge): Scroll {
  const box = useRef<HTMLElement>(null);
  return useMemo(() => {
    let isAtEdge = true;
    let shown = { start: 0, height: 0 };
    const isBeingRead = (): boolean => box.current !== null && (!isAtEdge || hasSelectionIn(box.current));
    const scrollToEdge = (): void =>
      box.current?.scrollTo({ top: edge === "end" ? box.current.scrollHeight : 0 });
    const onScroll = (): void => {
      const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = box.current ?? {};
      isAtEdge = (edge === "end" ? scrollHeight - scrollTop - clientHeight : scrollTop) < NEAR_PX;
    };
    return {
      box,
      isBeingRead,
      onScroll,
      goToEdge() {
        if (hasSelectionIn(box.current)) getSelection()?.removeAllRanges();
        isAtEdge = true;
        scrollToEdge();
      },
      onLines(start) {
        const height = box.current?.scrollHeight ?? 0;
        const hasChanged = height !== shown.height || start !== shown.start;
        if (start < shown.start) {
          // Earlier lines go above, and what was in view stays there.
          box.current?.scrollBy({ top: height - shown.height });
          onScroll();
        } else if (hasChanged && !isBeingRead()) scrollToEdge();
        shown = { start, height };
      },
    };
  }, [edge]);
}
