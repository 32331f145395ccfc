import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

interface Props extends ComponentProps<"button"> {
  tone?: "primary" | "danger";
  icon?: LucideIcon;
  busy?: boolean;
}

/** A busy button ignores clicks, but is not disabled: that would take the keyboard's focus from it. */
export function Button({ tone, icon: Icon, busy, children, onClick, ...rest }: Props): ReactNode {
  return (
    <button
      type="button"
      className={`button ${tone ?? ""}`}
      aria-disabled={busy}
      onClick={busy ? (event) => event.preventDefault() : onClick}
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
