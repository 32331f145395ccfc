import type { LucideIcon } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { t } from "#web/i18n/index.ts";
import { FindingOut } from "#web/shell/connection-notice.tsx";
import { Button, IconButton } from "./button.tsx";
import { Form } from "./form.tsx";
import { Failure } from "./notice.tsx";

interface Props {
  title: string;
  action: string;
  tone?: "primary" | "danger";
  isAllowed?: boolean;
  progress?: { isPending: boolean; error: Error | null };
  onSubmit(): void;
  /** Called before `onClose` when the user presses Cancel. Escape only closes, so that a slip discards no draft. */
  onCancel?(): void;
  onClose(): void;
  children: ReactNode;
}

/** The browser's own modal. An action that has begun cannot be called off, so the dialog stays until it ends. */
export function Dialog({
  title,
  action,
  tone = "primary",
  isAllowed = true,
  progress,
  onSubmit,
  onCancel,
  onClose,
  children,
}: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const isPending = progress?.isPending ?? false;
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onCancel={(event) => isPending && event.preventDefault()}
      // A browser lets a second Escape through.
      onClose={({ currentTarget }) => (isPending ? currentTarget.showModal() : onClose())}
    >
      <Form className="stack" onSubmit={() => isAllowed && onSubmit()}>
        <h2 id={heading}>{title}</h2>
        {children}
        {isPending && <FindingOut />}
        <Failure error={progress?.error ?? null} />
        <div className="row end">
          <Button
            disabled={isPending}
            onClick={() => {
              onCancel?.();
              onClose();
            }}
          >
            {t("Cancel")}
          </Button>
          <Button type="submit" tone={tone} disabled={!isAllowed} busy={isPending}>
            {action}
          </Button>
        </div>
      </Form>
    </dialog>
  );
}

interface OpenerProps {
  label: string;
  icon: LucideIcon;
  isIconOnly?: boolean;
  disabled?: boolean;
  children(close: () => void): ReactNode;
}

/** A button and the dialog that it opens, which starts afresh each time. */
export function Opener({ label, icon, isIconOnly, disabled, children }: OpenerProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const button = { icon, disabled, onClick: () => setOpen(true) };
  return (
    <>
      {isIconOnly ? <IconButton label={label} {...button} /> : <Button {...button}>{label}</Button>}
      {isOpen && children(() => setOpen(false))}
    </>
  );
}
