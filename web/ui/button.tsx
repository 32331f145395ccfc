import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, MouseEvent, ReactNode } from "react";

interface Props extends ComponentProps<"button"> {
  tone?: "primary" | "danger";
  icon?: LucideIcon;
  /** Set, to true or false, on a button that runs an action. */
  busy?: boolean;
}

/** A busy button ignores clicks, but is not disabled: that would take the keyboard's focus from it. */
export function Button({ tone, icon: Icon, busy, children, onClick, ...rest }: Props): ReactNode {
  // A quick action can end between the two clicks of a double click.
  const ignores = ({ detail }: MouseEvent): boolean => busy !== undefined && (busy || detail > 1);
  return (
    <button
      type="button"
      className={`button ${tone ?? ""}`}
      aria-disabled={busy}
      onClick={(event) => (ignores(event) ? event.preventDefault() : onClick?.(event))}
      {...rest}
    >
      {busy ? <LoaderCircle className="spinning" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: ComponentProps<"button"> & { icon: LucideIcon; label: string }): ReactNode {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}
