import type { ReactNode } from "react";
import type { TestInvokeResult } from "#web/api/types.ts";
import { historyHref } from "#web/functions/history/addresses.ts";
import type { Call } from "#web/functions/history/call-labels.tsx";
import { CallLines } from "#web/functions/history/call-lines.tsx";
import { useCall } from "#web/functions/history/use-call.ts";
import { formatLatency } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { AsyncState } from "#web/queues/async-state.tsx";
import { Badge, HttpStatus } from "#web/ui/badge.tsx";
import { Failure, Notice } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";
import { ResponseParts, TextBody } from "./response.tsx";
import type { Outcome } from "./send.ts";

export function OutcomeView({ name, outcome }: { name: string; outcome: Outcome }): ReactNode {
  return (
    <section className="answer padded stack" aria-label={t("Response")}>
      {outcome.kind === "answered" && <Answered name={name} result={outcome.result} />}
      {outcome.kind === "accepted" && <Accepted name={name} id={outcome.id} />}
      {(outcome.kind === "stopped" || outcome.kind === "cut") && (
        <Notice
          tone="warning"
          title={
            outcome.kind === "cut"
              ? t("The connection was cut before the response")
              : t("You stopped waiting")
          }
        >
          <p>{t("The function may have been called all the same.")}</p>
          <a href={historyHref(name)}>{t("Look in the history")}</a>
        </Notice>
      )}
    </section>
  );
}

function Answered({ name, result }: { name: string; result: TestInvokeResult }): ReactNode {
  const { request_id: id, status, latency_ms, error, headers } = result;
  const { attempts } = useCall(name, id, false);
  const calls = attempts.data?.items ?? [];
  return (
    <>
      <Summary name={name} id={id} call={calls[0]}>
        <HttpStatus status={status} />
        <span className="muted">{formatLatency(latency_ms)}</span>
      </Summary>
      <Cause
        title={error ? t("The function could not answer") : t("It failed")}
        text={error ?? calls[0]?.error}
      />
      {(!error || Object.keys(headers).length > 0) && <ResponseParts name={name} result={result} />}
      {id && <CallLines name={name} id={id} attempts={calls} />}
    </>
  );
}

function Accepted({ name, id }: { name: string; id: string }): ReactNode {
  const { attempts, asyncCall: call } = useCall(name, id);
  const calls = attempts.data?.items ?? [];
  return (
    <>
      <Summary name={name} id={id} call={calls[0]}>
        {call ? <AsyncState state={call.state} /> : <Badge>{t("Accepted")}</Badge>}
        {call?.status && <HttpStatus status={call.status} />}
        {call && call.attempts > 1 && (
          <span className="muted">{t("Attempt {number}", { number: call.attempts })}</span>
        )}
      </Summary>
      <Failure error={attempts.error} />
      <Cause title={t("The latest attempt failed")} text={call?.error} />
      {typeof call?.result === "string" && <TextBody text={call.result} />}
      {call?.result_truncated && <p className="muted">{t("Only the beginning of the result was kept.")}</p>}
      <CallLines name={name} id={id} attempts={calls} />
    </>
  );
}

interface SummaryProps {
  name: string;
  id: string | null;
  call: Call | undefined;
  children: ReactNode;
}

function Summary({ name, id, call, children }: SummaryProps): ReactNode {
  return (
    <div className="row spread wrap">
      <span className="row wrap" role="status">
        {children}
        {call?.version && <span className="muted">{t("Version {number}", { number: call.version })}</span>}
      </span>
      {id && <a href={historyHref(name, { call: id })}>{t("Open the call")}</a>}
    </div>
  );
}

function Cause({ title, text }: { title: string; text: string | null | undefined }): ReactNode {
  if (!text) return null;
  return (
    <Notice tone="danger" title={title}>
      <Output label={t("Cause")} text={inLocale(text)} />
    </Notice>
  );
}
