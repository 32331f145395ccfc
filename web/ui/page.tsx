import { type ReactNode, useEffect, useRef } from "react";

interface Props {
  title: string;
  badges?: ReactNode;
  summary?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, badges, summary, actions, children }: Props): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · sless`;
    // The keyboard and screen readers go on from the top of the new page.
    heading.current?.focus();
  }, [title]);
  return (
    <div className="stack">
      <div className="page-head">
        <div className="title">
          <h1 ref={heading} tabIndex={-1}>
            {title}
          </h1>
          {badges}
        </div>
        <div className="summary">{summary}</div>
        {actions && <div className="row wrap actions">{actions}</div>}
      </div>
      {children}
    </div>
  );
}
