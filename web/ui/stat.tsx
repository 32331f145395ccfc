import type { ReactNode } from "react";

export function Stat({
  label,
  value,
  children,
}: {
  label: string;
  value: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="card padded stat">
      <span className="muted">{label}</span>
      <strong>{value}</strong>
      {children}
    </div>
  );
}

export function Meter({ label, value, max }: { label: string; value: number; max: number }): ReactNode {
  return (
    <progress className={value >= max ? "full" : undefined} aria-label={label} value={value} max={max} />
  );
}
