import { Fragment, type ReactNode } from "react";

/** A long name breaks before a dot or an underscore, or after a comma, rather than within a word. */
export function Breakable({ text }: { text: string }): ReactNode {
  return Array.from(text.matchAll(/[._]*[^._,]*,?/g), ({ 0: part, index }) => (
    <Fragment key={index}>
      {index > 0 && <wbr />}
      {part}
    </Fragment>
  ));
}
