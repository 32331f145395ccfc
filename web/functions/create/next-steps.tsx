// How to try a function that was just made from a starter. It is shown on the function's page until it is dismissed.
import { Copy, X } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "#web/api/action.ts";
import { ApiError, api, read } from "#web/api/client.ts";
import { UnknownOutcome } from "#web/api/lost-answer.ts";
import type { FunctionDetail } from "#web/api/types.ts";
import { formatDateTime } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { errorText, inLocale } from "#web/i18n/server-text.ts";
import { useDraft } from "#web/shell/drafts.ts";
import { Address } from "#web/ui/address.tsx";
import { Button, IconButton } from "#web/ui/button.tsx";
import { copy } from "#web/ui/copy.ts";
import { Notice } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";
import { signedCall } from "./signed-call.ts";
import { type StarterId, WEBHOOK_SECRET } from "./starters.ts";
import type { NewFunction } from "./use-new-function.ts";

interface Steps {
  starter: StarterId;
  queue?: string;
  /** Why the queue's trigger was not made. */
  queueFailure?: string;
  /** Set if it may have been made after all. */
  isInDoubt?: boolean;
}

const ORDER = '{"id": "A-17", "items": [{"price_cents": 450, "quantity": 2}]}';

function useSteps(name: string) {
  const key = `/functions/${name} starter`;
  const [steps, setSteps] = useDraft<Steps>(key, { isScratch: true });
  const [secret, setSecret] = useDraft<string>(`${key} secret`, { isScratch: true, isSecret: true });
  return { steps, setSteps, secret, setSecret };
}

/** Gives what is left to do once the function exists. It never fails: the function's page tells of any trouble. */
export function useFollowUp({ name, starter: { id }, form, secrets }: NewFunction): () => Promise<void> {
  const { setSteps, setSecret } = useSteps(name);
  return async () => {
    const secret = secrets.rows.find((row) => id === "webhook" && row.name === WEBHOOK_SECRET);
    setSecret(secret?.value ?? undefined);
    if (id !== "worker") return setSteps(id === "hello" || id === "zip" ? undefined : { starter: id });
    const steps = { starter: id, queue: form.values.queue };
    await readQueue(name, steps.queue).then(
      () => setSteps(steps),
      (error: Error) =>
        setSteps({ ...steps, queueFailure: error.message, isInDoubt: error instanceof UnknownOutcome }),
    );
  };
}

async function readQueue(name: string, queue: string): Promise<void> {
  await read(api.triggers.$post({ json: { type: "queue", function: name, queue } })).catch((error) => {
    if (!(error instanceof ApiError && error.body.code === "already_exists")) throw error;
  });
}

export function NextSteps({ fn }: { fn: FunctionDetail }): ReactNode {
  const { steps, setSteps, secret, setSecret } = useSteps(fn.name);
  const connect = useAction((queue: string) => readQueue(fn.name, queue), {
    onSuccess: (_, queue) => setSteps({ starter: "worker", queue }),
  });
  if (!steps) return null;
  const { queue = "", queueFailure } = steps;
  const dismiss = (): void => {
    setSteps(undefined);
    setSecret(undefined);
  };
  return (
    <div className="next-steps">
      {queueFailure ? (
        <Notice
          tone="danger"
          title={
            steps.isInDoubt || connect.error instanceof UnknownOutcome
              ? t("The function was created, but its trigger for the queue {queue} was not confirmed", {
                  queue,
                })
              : t("The function was created, but not its trigger for the queue {queue}", { queue })
          }
        >
          <p>{connect.error ? errorText(connect.error) : inLocale(queueFailure)}</p>
          <div className="row">
            <Button busy={connect.isPending} onClick={() => connect.run(queue)}>
              {t("Try again")}
            </Button>
          </div>
        </Notice>
      ) : (
        <Notice tone="info" title={fn.serving ? t("Try it") : t("Try it once it is deployed")}>
          <Instructions fn={fn} steps={steps} secret={secret} />
        </Notice>
      )}
      <IconButton icon={X} label={t("Hide these instructions")} onClick={dismiss} />
    </div>
  );
}

function Instructions({
  fn,
  steps,
  secret,
}: {
  fn: FunctionDetail;
  steps: Steps;
  secret?: string;
}): ReactNode {
  const logs = <a href={`#/functions/${fn.name}/logs`}>{t("Open the logs")}</a>;
  const [nextRun] = fn.schedule?.next_runs ?? [];
  switch (steps.starter) {
    case "webhook":
      return (
        <>
          <p>
            {secret === undefined
              ? t("Put your secret in WEBHOOK_SECRET, and send a signed delivery from a terminal.")
              : t(
                  "Send a signed delivery from a terminal. Keep the secret: it is not shown again once you close or reload this page.",
                )}{" "}
            {logs}
          </p>
          {fn.url && (
            <Snippet
              label={t("Commands")}
              text={signedCall({ url: fn.url, secret, needsToken: fn.private })}
            />
          )}
        </>
      );
    case "schedule":
      return (
        <p>
          {nextRun && t("Its next run is on {time}.", { time: formatDateTime(nextRun) })}{" "}
          {t("To run it now, press Send in the test panel.")} {logs}
        </p>
      );
    case "worker":
      return (
        <>
          <p>
            {t("Send this message to its queue, and then read the logs.")}{" "}
            <a href={`#/queues/${steps.queue}`}>
              {t("Open the queue {queue}", { queue: steps.queue ?? "" })}
            </a>
          </p>
          <Snippet label={t("Example message")} text={ORDER} />
        </>
      );
    default:
      return (
        <p className="row wrap">
          {fn.private ? (
            t("It is private, so call it from the test panel.")
          ) : (
            <>
              {t("Open it in a browser:")} <Address url={fn.app_url ?? fn.url} />
            </>
          )}
        </p>
      );
  }
}

function Snippet({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <div className="snippet">
      <Output label={label} text={text} />
      <IconButton icon={Copy} label={t("Copy")} onClick={() => copy(text)} />
    </div>
  );
}
