import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { UnknownOutcome } from "#web/api/lost-answer.ts";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { Notice } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";
import { useCodeDraft } from "./use-code.ts";
import { useIsDeploying } from "./use-deploy.ts";

const MOST_NAMED = 8;

export function DiscardDraft({ name, label = t("Discard") }: { name: string; label?: string }): ReactNode {
  const [draft, setDraft] = useCodeDraft(name);
  const paths = [...(draft?.files.keys() ?? [])].sort();
  return (
    <Opener label={label} icon={Undo2}>
      {(close) => (
        <Dialog
          title={t("Discard the changes that are not deployed?")}
          action={t("Discard")}
          tone="danger"
          onSubmit={() => setDraft(undefined)}
          onClose={close}
        >
          <p>{t("This cannot be undone.")}</p>
          {paths.length > 0 && (
            <Output
              label={t("Changed files")}
              text={[...paths.slice(0, MOST_NAMED), ...(paths.length > MOST_NAMED ? ["…"] : [])].join("\n")}
            />
          )}
        </Dialog>
      )}
    </Opener>
  );
}

interface FailureProps {
  name: string;
  serving?: boolean;
  /** For a deploy that had no draft to keep its failure in. */
  error?: Error | null;
  /** For the function's other tabs. */
  isBrief?: boolean;
}

/** Why the editor's latest deploy was refused. It is kept with the draft, so a reload does not lose it. */
export function DraftFailure({ name, serving, error, isBrief }: FailureProps): ReactNode {
  const [draft] = useCodeDraft(name);
  const failure =
    draft?.failure ?? (error && { message: error.message, isCertain: !(error instanceof UnknownOutcome) });
  if (useIsDeploying(name) || !failure) return null;
  const cause = inLocale(failure.message);
  if (!failure.isCertain)
    return (
      <Notice tone="warning" title={t("The deploy was not confirmed")}>
        <p>
          {cause} {t("Your changes stay in the editor until the server is seen to have them.")}
        </p>
      </Notice>
    );
  return (
    <Notice tone="danger" title={t("The changes were not deployed")}>
      {isBrief ? (
        <a href={`#/functions/${name}/code`}>{t("They are kept in the editor, with the cause.")}</a>
      ) : (
        <>
          {serving && <p>{t("The previous version is still serving.")}</p>}
          <Output label={t("Deploy error")} text={cause} />
        </>
      )}
    </Notice>
  );
}
