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

/** A modal with a form. An action that has begun cannot be called off, so the dialog stays until it ends. */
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
  const isPending = progress?.isPending ?? false;
  const cancel = (): void => {
    onCancel?.();
    onClose();
  };
  return (
    <Modal title={title} isLocked={isPending} onClose={onClose}>
      <Form className="stack" onSubmit={() => isAllowed && onSubmit()}>
        {children}
        {isPending && <FindingOut />}
        <Failure error={progress?.error ?? null} />
        <div className="row end wrap">
          <Button disabled={isPending} onClick={cancel}>
            {t("Cancel")}
          </Button>
          <Button type="submit" tone={tone} disabled={!isAllowed && !isPending} busy={isPending}>
            {action}
          </Button>
        </div>
      </Form>
    </Modal>
  );
}

interface ModalProps extends Pick<Props, "title" | "onClose" | "children"> {
  /** Escape does not close it. */
  isLocked?: boolean;
}

/** The browser's own modal, which holds the focus and closes on Escape. */
export function Modal({ title, isLocked, onClose, children }: ModalProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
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
      onCancel={(event) => isLocked && event.preventDefault()}
      // A browser lets a second Escape through.
      onClose={({ currentTarget }) => (isLocked ? currentTarget.showModal() : onClose())}
    >
      <div className="stack">
        <h2 id={heading}>{title}</h2>
        {children}
      </div>
    </dialog>
  );
}

interface OpenerProps {
  label: string;
  icon: LucideIcon;
  isIconOnly?: boolean;
  /** Why it is disabled. */
  title?: string;
  tone?: Props["tone"];
  disabled?: boolean;
  children(close: () => void): ReactNode;
}

/** A button and the dialog that it opens, which starts afresh each time. */
export function Opener({ label, icon, isIconOnly, title, tone, disabled, children }: OpenerProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const button = { icon, disabled, ...(title && { title }), onClick: () => setOpen(true) };
  return (
    <>
      {isIconOnly ? (
        <IconButton label={label} {...button} />
      ) : (
        <Button tone={tone} {...button}>
          {label}
        </Button>
      )}
      {isOpen && children(() => setOpen(false))}
    </>
  );
}
