import { type ReactNode, useState } from "react";

/** Fields that most people skip. It opens once they hold something, and only its user closes it. */
export function More({
  title,
  isNeeded,
  children,
}: {
  title: string;
  isNeeded: boolean;
  children: ReactNode;
}): ReactNode {
  const [wasNeeded, setWasNeeded] = useState(isNeeded);
  if (isNeeded && !wasNeeded) setWasNeeded(true);
  return (
    <details className="more" open={wasNeeded}>
      <summary>{title}</summary>
      <div className="stack">{children}</div>
    </details>
  );
}
