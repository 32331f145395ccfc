import type { ReactNode } from "react";

export type Tone = "good" | "warning" | "danger" | "neutral";

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function HttpStatus({ status }: { status: number }): ReactNode {
  if (status >= 500) return <Badge tone="danger">{status}</Badge>;
  return <Badge tone={status >= 400 ? "warning" : "good"}>{status}</Badge>;
}
