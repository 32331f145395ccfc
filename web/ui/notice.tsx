import { CircleAlert, Info, LoaderCircle, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { UnknownOutcome } from "#web/api/lost-answer.ts";
import { errorText } from "#web/i18n/server-text.ts";
import { Output } from "./output.tsx";

const icons = {
  info: <Info />,
  progress: <LoaderCircle className="spinning" />,
  warning: <TriangleAlert />,
  danger: <CircleAlert />,
};

export function Notice({
  tone,
  title,
  children,
}: {
  tone: keyof typeof icons;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className={`notice ${tone}`} role={tone === "danger" || tone === "warning" ? "alert" : "note"}>
      {icons[tone]}
      <div>
        <strong>{title}</strong>
        {children}
      </div>
    </div>
  );
}

export function Failure({ title, error }: { title?: string; error: Error | null }): ReactNode {
  if (!error) return null;
  // It may not have failed at all, whatever the title says.
  if (error instanceof UnknownOutcome) return <Notice tone="warning" title={error.message} />;
  return (
    <Notice tone="danger" title={title ?? errorText(error)}>
      {title && <Output label={title} text={errorText(error)} />}
    </Notice>
  );
}
