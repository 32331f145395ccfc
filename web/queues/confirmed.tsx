import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useWhyNot } from "#web/account/rights.ts";
import { useAction } from "#web/api/action.ts";
import { Dialog, Opener } from "#web/ui/dialog.tsx";

interface Props {
  label: string;
  icon: LucideIcon;
  isIconOnly?: boolean;
  action: string;
  tone?: "danger";
  /** Resolves to what is announced. */
  perform(): Promise<string>;
  onDone?(): void;
  children: ReactNode;
}

/** A button for a change that first says what it will do. */
export function Confirmed(props: Props): ReactNode {
  const { label, icon, isIconOnly } = props;
  return (
    <Opener label={label} icon={icon} isIconOnly={isIconOnly} disabled={useWhyNot("deploy") !== undefined}>
      {(close) => <Question {...props} onClose={close} />}
    </Opener>
  );
}

function Question({
  label,
  action,
  tone,
  perform,
  onDone,
  onClose,
  children,
}: Props & { onClose(): void }): ReactNode {
  const change = useAction(perform, {
    announce: (text) => text,
    onDone() {
      onClose();
      onDone?.();
    },
  });
  return (
    <Dialog
      title={label}
      action={action}
      tone={tone}
      progress={change}
      onSubmit={change.run}
      onClose={onClose}
    >
      <p className="breaking">{children}</p>
    </Dialog>
  );
}
