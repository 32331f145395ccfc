import { Info, Play, Terminal } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { useAction } from "#web/api/action.ts";
import { useAccount } from "#web/api/queries.ts";
import type { FunctionView } from "#web/api/types.ts";
import { useVersionOptions } from "#web/functions/history/filters.tsx";
import { useFunctionState } from "#web/functions/state.ts";
import { formatSpan } from "#web/i18n/format.ts";
import { t } from "#web/i18n/index.ts";
import { Button } from "#web/ui/button.tsx";
import { Elapsed } from "#web/ui/clock.tsx";
import { copy } from "#web/ui/copy.ts";
import { Checkbox, Form, Select, TextArea, TextField } from "#web/ui/form.tsx";
import { Failure } from "#web/ui/notice.tsx";
import { METHODS, resolved, type TypedRequest, takesBody } from "./call.ts";
import { OutcomeView } from "./outcome.tsx";
import { asCurl, differenceAtUrl } from "./own-url.ts";
import { send } from "./send.ts";
import { useTypedRequest } from "./use-typed-request.ts";

export function TestPanel({ fn }: { fn: FunctionView }): ReactNode {
  const { can, whyNot } = useFunctionState();
  const { typed, hasSecrets, change } = useTypedRequest(fn.name);
  const hasQueues = useAccount().data?.has_queues;
  const waiting = useRef<AbortController>(null);
  const sending = useAction(
    async () => {
      waiting.current = new AbortController();
      return send(fn.name, resolved(typed), waiting.current.signal);
    },
    { changesNothing: true },
  );
  const copying = useAction(async () => copy(asCurl(fn, typed)), { changesNothing: true });
  const bind = (
    field: "method" | "path" | "headers" | "body",
  ): { value: string; onChange(value: string): void } => ({
    value: typed[field],
    onChange: (value) => change({ [field]: value }),
  });
  const submit = (): void => {
    copying.reset();
    if (can.invoke) void sending.run();
  };
  const hint = can.invoke ? differenceAtUrl(fn, typed) : whyNot.invoke;
  return (
    <section className="card pane" aria-label={t("Test")}>
      <div className="toolbar">
        <h2>{t("Test")}</h2>
        <VersionChoice fn={fn} typed={typed} onChange={(version) => change({ version })} />
      </div>
      <Form className="padded stack" onSubmit={submit}>
        <div className="request-line">
          <Select
            label={t("Method")}
            options={Object.fromEntries(METHODS.map((method) => [method, method]))}
            {...bind("method")}
          />
          <TextField label={t("Path")} className="mono" placeholder="/?name=Ada" {...bind("path")} />
        </div>
        <TextArea
          label={t("Headers")}
          hint={
            hasSecrets
              ? t("A header that may hold a token is kept only until the page is reloaded.")
              : undefined
          }
          rows={2}
          placeholder="X-Example: value"
          {...bind("headers")}
        />
        {takesBody(typed.method) && (
          <TextArea label={t("Body")} rows={2} placeholder='{"name": "Ada"}' {...bind("body")} />
        )}
        {(hasQueues || typed.isAsync) && (
          <Checkbox
            label={t("Call asynchronously, with retries")}
            checked={typed.isAsync}
            onChange={(isAsync) => change({ isAsync })}
          />
        )}
        {hint && (
          <p className="test-hint" role="note">
            <Info /> {hint}
          </p>
        )}
        <div className="row wrap">
          <Button type="submit" tone="primary" icon={Play} disabled={!can.invoke} busy={sending.isPending}>
            {t("Send")}
          </Button>
          <Button icon={Terminal} onClick={() => copying.run()}>
            {t("Copy as curl")}
          </Button>
        </div>
        <Failure error={copying.error ?? sending.error} />
      </Form>
      {sending.isPending && <Wait timeoutSec={fn.timeout_sec} onStop={() => waiting.current?.abort()} />}
      {sending.data && <OutcomeView name={fn.name} outcome={sending.data} />}
      {!sending.isPending && !sending.data && can.invoke && (
        <p className="answer empty">{t("Send a request to see the response.")}</p>
      )}
    </section>
  );
}

interface VersionChoiceProps {
  fn: FunctionView;
  typed: TypedRequest;
  onChange(version: string): void;
}

function VersionChoice({ fn, typed: { version, isAsync }, onChange }: VersionChoiceProps): ReactNode {
  const options = useVersionOptions(fn, version);
  // The server lets only those who may deploy call a version by its number.
  const mayChoose = useAccount().data?.scopes?.includes("deploy") && options.length > 1;
  const usual = Object.keys(fn.traffic).length > 1 ? t("By the traffic split") : t("The version that serves");
  if (isAsync || !(mayChoose || version)) return <span className="muted">{usual}</span>;
  return (
    <select
      aria-label={t("Version to call")}
      value={version}
      onChange={(event) => onChange(event.target.value)}
    >
      <option value="">{usual}</option>
      {options.map(([number, text]) => (
        <option key={number} value={number}>
          {text}
        </option>
      ))}
    </select>
  );
}

function Wait({ timeoutSec, onStop }: { timeoutSec: number; onStop(): void }): ReactNode {
  return (
    <div className="answer padded stack waiting-for-answer">
      <p>
        {t("Waiting for the response…")} <Elapsed />
      </p>
      <small>{t("The function's timeout is {time}.", { time: formatSpan(timeoutSec * 1000) })}</small>
      <Button onClick={onStop}>{t("Stop waiting")}</Button>
    </div>
  );
}
