import { useQuery } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { useWhyNot } from "#web/account/rights.ts";
import { useAction } from "#web/api/action.ts";
import { api, isNotFound, read } from "#web/api/client.ts";
import { POLL_MS } from "#web/api/queries.ts";
import type { AsyncCall } from "#web/api/types.ts";
import { FunctionLink } from "#web/functions/labels.tsx";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { hrefOf } from "#web/shell/router.ts";
import { HttpStatus } from "#web/ui/badge.tsx";
import { Button } from "#web/ui/button.tsx";
import { Moment } from "#web/ui/clock.tsx";
import { Loaded } from "#web/ui/loaded.tsx";
import { Failure, Notice } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";
import { Page } from "#web/ui/page.tsx";
import { Facts, Section } from "#web/ui/section.tsx";
import { AsyncState } from "./async-state.tsx";
import { CallLinks } from "./links.tsx";
import { MessageBody } from "./message-body.tsx";

const POLL_UNTIL_END_MS = 1000;

const callApi = api.async[":id"];

function addressOf(id: string): { param: { id: string } } {
  return { param: { id: encodeURIComponent(id) } };
}

export function AsyncCallPage({ id }: { id: string }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ["/async", id],
    queryFn: () => read(callApi.$get(addressOf(id))),
    refetchInterval: ({ state }) => (state.data?.ended_at === null ? POLL_UNTIL_END_MS : POLL_MS),
  });
  const call = isNotFound(error) ? undefined : data;
  return (
    <Page
      title={t("Async call")}
      badges={call && !error && <AsyncState state={call.state} />}
      summary={<a href={hrefOf("/queues", { view: "async" })}>{t("All async calls")}</a>}
    >
      <Loaded query={{ data: call, error }}>
        {(call) => (
          <>
            {call.error && (
              <Notice
                tone={call.state === "failed" ? "danger" : "warning"}
                title={t("Its latest attempt failed")}
              >
                <Output label={t("Cause")} text={inLocale(call.error)} />
              </Notice>
            )}
            <Progress call={call} />
            {call.state === "failed" && <FailedRequest call={call} />}
            {call.status !== null && <Answer call={call} status={call.status} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Progress({ call }: { call: AsyncCall }): ReactNode {
  const { id, function: name, attempts, accepted_at, ended_at } = call;
  const hasEnded = call.status !== null || call.error !== null;
  return (
    <Section
      title={t("Call")}
      action={(attempts > 0 || hasEnded) && <CallLinks name={name} id={id} hasEnded={hasEnded} />}
    >
      <Facts
        facts={[
          [t("Function"), <FunctionLink key="function" name={name} />],
          [
            t("Request ID"),
            <span key="id" className="mono">
              {id}
            </span>,
          ],
          [t("Attempts"), attempts],
          [t("Accepted"), <Moment key="accepted" time={accepted_at} precision="medium" />],
          [t("Ended"), ended_at && <Moment key="ended" time={ended_at} precision="medium" />],
        ]}
      />
    </Section>
  );
}

function FailedRequest({ call: { id, ended_at } }: { call: AsyncCall }): ReactNode {
  const whyNot = useWhyNot("deploy");
  // A call is on record as failed just before it becomes a dead letter, so one that is missing is asked for again.
  const request = useQuery({
    queryKey: ["/async", id, "request", ended_at],
    queryFn: () => read(callApi.request.$get(addressOf(id))),
    refetchInterval: ({ state }) => state.status === "error" && POLL_MS,
  });
  const retry = useAction(() => read(callApi.retry.$post(addressOf(id))), { announce: t("Sent again") });
  const isGone = isNotFound(request.error) && !retry.isPending;
  return (
    <Section
      title={t("Request")}
      description={t("Its headers and query are kept for sending it again, and are not shown.")}
      action={
        <Button
          icon={RotateCw}
          tone="primary"
          busy={retry.isPending}
          disabled={isGone || whyNot !== undefined}
          title={whyNot}
          onClick={() => retry.run()}
        >
          {t("Send again")}
        </Button>
      }
    >
      <div className="section-part stack">
        <Failure error={retry.error} />
        {isGone ? (
          <p className="muted">
            {t("It is not among the dead letters, so it cannot be read or sent again.")}
          </p>
        ) : (
          <Loaded query={{ data: request.data, error: retry.isPending ? null : request.error }}>
            {(letter) => <MessageBody letter={letter} />}
          </Loaded>
        )}
      </div>
    </Section>
  );
}

function Answer({
  call: { result, result_truncated },
  status,
}: {
  call: AsyncCall;
  status: number;
}): ReactNode {
  return (
    <Section
      title={t("Response")}
      description={result_truncated ? t("Only its beginning was kept.") : undefined}
      action={<HttpStatus status={status} />}
    >
      <div className="section-part">
        {result ? (
          <Output label={t("Response body")} text={result} />
        ) : (
          <p className="muted">
            {result === null ? t("Its body is no longer kept.") : t("The body is empty.")}
          </p>
        )}
      </div>
    </Section>
  );
}
