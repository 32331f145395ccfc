import type { ComponentProps, ReactNode } from "react";

/** A part of the page that scrolls, by keyboard too. */
export function Scroller({ label, ...rest }: ComponentProps<"section"> & { label: string }): ReactNode {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: only what has the focus can be scrolled with keys
  return <section aria-label={label} tabIndex={0} {...rest} />;
}

export function Output({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <Scroller label={label} className="output">
      <pre>{text}</pre>
    </Scroller>
  );
}
