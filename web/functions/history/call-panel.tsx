import { Copy, X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import type { AsyncCall } from "#web/api/types.ts";
import { formatDateTime, formatLatency, formatTime } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { inLocale } from "#web/i18n/server-text.ts";
import { AsyncState } from "#web/queues/async-state.tsx";
import { type Filters, hrefOf } from "#web/shell/router.ts";
import { IconButton } from "#web/ui/button.tsx";
import { copy } from "#web/ui/copy.ts";
import { Loaded } from "#web/ui/loaded.tsx";
import { Notice } from "#web/ui/notice.tsx";
import { Output } from "#web/ui/output.tsx";
import { Facts } from "#web/ui/section.tsx";
import { historyHref } from "./addresses.ts";
import { type Call, CallDuration, CallStatus, keyOfCall, triggers } from "./call-labels.tsx";
import { CallLines } from "./call-lines.tsx";
import { useCall } from "./use-call.ts";

/** One request, with its cause, its attempts and its lines. Closing it leaves the list's `filters`. */
export function CallPanel({ name, id, filters }: { name: string; id: string; filters: Filters }): ReactNode {
  const { attempts, asyncCall } = useCall(name, id);
  const latest = attempts.data?.items[0];
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);
  return (
    <section className="card call" aria-label={t("Call")}>
      <div className="call-head">
        {latest && <CallStatus call={latest} />}
        <h2 ref={heading} tabIndex={-1} className={latest && "mono"}>
          {latest ? `${latest.method} ${latest.path}` : t("Call")}
        </h2>
        <a
          className="icon-button"
          href={historyHref(name, filters)}
          aria-label={t("Close")}
          title={t("Close")}
        >
          <X />
        </a>
      </div>
      <div className="stack padded">
        <Loaded query={attempts}>
          {({ items, next }) => (
            <>
              {latest && <Cause call={latest} />}
              {!latest && !asyncCall && (
                <Notice tone="info" title={t("The history has no call with this ID")}>
                  <p>{t("It may still be running, or be older than the history that is kept.")}</p>
                </Notice>
              )}
              <Facts facts={factsOf(id, latest, asyncCall)} />
              {items.length > 1 && <Attempts attempts={items} hasEarlier={next !== null} />}
              <CallLines name={name} id={id} attempts={items} />
            </>
          )}
        </Loaded>
      </div>
    </section>
  );
}

function Cause({ call: { error, status, skipped } }: { call: Call }): ReactNode {
  if (error)
    return (
      <Notice tone={skipped ? "warning" : "danger"} title={skipped ? t("It was skipped") : t("It failed")}>
        <Output label={t("Cause")} text={inLocale(error)} />
      </Notice>
    );
  if (status < 500) return null;
  return (
    <Notice tone="danger" title={t("It failed")}>
      <p>{t("The function answered {status}, and no error was recorded.", { status })}</p>
    </Notice>
  );
}

type Fact = [name: string, value: ReactNode];

function factsOf(id: string, call: Call | undefined, asyncCall: AsyncCall | undefined): Fact[] {
  const facts: Fact[] = call
    ? [
        [t("Time"), formatDateTime(call.time, "medium")],
        [t("Version"), call.version],
        [t("Duration"), <CallDuration key="duration" call={call} />],
        [
          t("Trigger"),
          [triggers[call.trigger] ?? call.trigger, call.trigger_name].filter(Boolean).join(" · "),
        ],
      ]
    : [];
  if (call?.attempt) facts.push([t("Attempt"), call.attempt]);
  if (asyncCall)
    facts.push([
      t("Async call"),
      <span key="async" className="row wrap">
        <AsyncState state={asyncCall.state} />
        <a href={hrefOf("/queues", { view: "async", call: id })}>{t("Its result")}</a>
      </span>,
    ]);
  facts.push([
    t("Request ID"),
    <span key="id" className="row tight">
      <span className="mono">{id}</span>
      <IconButton icon={Copy} label={t("Copy the request ID")} onClick={() => copy(id)} />
    </span>,
  ]);
  return facts;
}

function Attempts({ attempts, hasEarlier }: { attempts: Call[]; hasEarlier: boolean }): ReactNode {
  return (
    <div className="field">
      <h3 className="label">{t("Attempts")}</h3>
      {hasEarlier && <p className="muted">{t("Earlier attempts are not shown.")}</p>}
      <ul className="attempts" aria-label={t("Attempts")}>
        {attempts.toReversed().map((call) => (
          <li key={keyOfCall(call)}>
            <div className="row wrap">
              <CallStatus call={call} />
              {call.attempt && <strong>{t("Attempt {number}", { number: call.attempt })}</strong>}
              <span className="muted">
                {formatTime(call.time)} · {formatLatency(call.duration_ms)}
                {call.version && ` · ${t("Version {number}", { number: call.version })}`}
              </span>
            </div>
            {call.error && <p className="cause breaking">{inLocale(call.error)}</p>}
          </li>
        ))}
      </ul>
    </div>
  );
}
